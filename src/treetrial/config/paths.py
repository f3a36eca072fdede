"""Where the workflow's own files are: inside an installed package, or at a clone's root."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
HOME = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]
SNAKEFILE = HOME / "Snakefile"
PROFILES = HOME / "profiles"
# Left to look for it, Snakemake would take any folder named "default" for the profile.
WORKFLOW_OPTIONS = ["--snakefile", str(SNAKEFILE), "--workflow-profile", str(PROFILES / "default")]
CONFIG = HOME / "config" / "config.yaml"
STUDIES = HOME / "config" / "studies"
CLAIMS = HOME / "config" / "claims.csv"
HAND_TABLES = HOME / "data" / "hand"
