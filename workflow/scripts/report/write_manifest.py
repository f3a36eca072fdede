from pathlib import Path

from treetrial.digests import file_digest, version, versions
from treetrial.files import write_json

record = {"format": 1, "treetrial": version("treetrial")} | snakemake.params.record
record["data"] = record["data"] or file_digest(Path(snakemake.input.csv[0]))
# They are looked up here, since the jobs may run in a conda environment.
record["versions"] = dict(sorted(versions(record["versions"]).items()))
record["tables"] = {path.name: file_digest(path) for path in map(Path, snakemake.input.tables)}
write_json(record, Path(snakemake.output.manifest))
