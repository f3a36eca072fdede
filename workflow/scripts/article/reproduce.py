from treetrial.pipeline.reproduce import clean_build, require_identical

print(require_identical(*(clean_build(snakemake.params.studies, cores) for cores in (1, 2))))
