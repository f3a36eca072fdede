"""Which studies a run covers, and all that the rules know of their models and experiments.

Everything that can be checked without the studies' data is checked here.
"""

import re
from pathlib import Path
from typing import Any

from snakemake.common.configfile import load_configfile

from treetrial.config.paths import CONFIG, STUDIES
from treetrial.config.sections import Generated
from treetrial.digests import data_digest, value_digest
from treetrial.errors import InputError, suggest
from treetrial.experiments.registry import load_study
from treetrial.models.registry import MODELS, models_where, modules_of
from treetrial.pipeline.ownership import owner_name, protect_results
from treetrial.pipeline.protection import protect_generated, protect_inputs

CONFIG_KEYS = ("studies", "published", "lessons")
RESERVED_FOLDERS = ("article", "hand", "lessons", "logs")
RESERVED_NAMES = (*RESERVED_FOLDERS, "claims.csv", "parity.csv", "index.html", "readme.md")


class Plan:
    model_names, tuned_names = list(MODELS), models_where(lambda spec: spec.tuned)
    ensemble_names = models_where(lambda spec: spec.kind == "ensemble")

    def __init__(self, config: dict[str, Any], root: Path = Path()) -> None:
        """`root` holds data/ and results/. A module's config replaces the default, so they are merged."""
        self.root, config = root, load_configfile(CONFIG) | config
        for key in config:
            if key not in CONFIG_KEYS:
                raise InputError(f"config: unknown key {key!r}. {suggest(key, CONFIG_KEYS)}")
        listed = config["studies"]
        self.files = study_files([listed] if isinstance(listed, str) else listed)
        self.studies = {name: load_study(file) for name, file in self.files.items()}
        if config.get("lessons", "full") not in ("full", "tiny"):
            raise InputError("config: lessons must be full or tiny")
        self.tiny_lessons = config.get("lessons") == "tiny"
        self.published: dict[str, str] = config["published"]
        self.data_digests = {
            name: self._data_digest(name, study.data)
            for name, study in self.studies.items()
            if isinstance(study.data, str)
        }
        self.lookup_digests = {
            name: {each.data: self._data_digest(name, each.data) for each in study.join}
            for name, study in self.studies.items()
        }
        self.generated = [name for name in self.studies if name not in self.data_digests]
        written = [root / "results" / name for name in (*self.studies, *RESERVED_NAMES)]
        lookups = [Path(file) for each in self.lookup_digests.values() for file in each]
        inputs = [*map(self.data_file, self.data_digests), *lookups]
        protect_inputs(inputs, [*written, *map(self.data_file, self.generated)])
        for name, study in self.studies.items():
            protect_results(self.files[name], study, self.data_digests.get(name), self.root)
            if isinstance(study.data, Generated):
                protect_generated(self.data_file(name), study.data)

    def data_file(self, name: str) -> Path:
        data = self.studies[name].data
        return Path(data) if isinstance(data, str) else self.root / f"data/{name}.csv"

    def served(self, study: str) -> dict[str, str]:
        """The folder that `predict` reads, and the study file that owns it."""
        folder = self.root / "results" / study / "models"
        return {"folder": str(folder), "owner": owner_name(self.files[study])}

    def _data_digest(self, name: str, data: str) -> str:
        try:
            return data_digest(Path(data))
        except OSError as error:
            raise InputError(f"{self.files[name]}: data: {data}: {error.strerror}") from None

    def models(self, study: str, view: str = "") -> list[str]:
        """In the article's view, the library models alone."""
        return [
            model
            for model in self.studies[study].all_models
            if not view or (MODELS[model].kind == "library" and not MODELS[model].variant_of)
        ]

    def saved(self, study: str) -> list[str]:
        return self.models(study) + ["refit"] * self.studies[study].refits

    def trained(self, study: str) -> list[str]:
        return [model for model in self.models(study) if model not in self.ensemble_names]

    def explained(self, study: str) -> list[str]:
        return self.studies[study].tree_models if self.studies[study].explain else []

    def members(self, study: str, model: str) -> list[str]:
        return self.studies[study].members_of(model)

    def experiment_models(self, study: str) -> list[str]:
        return self.studies[study].untuned

    @staticmethod
    def modules(*models: str) -> list[str]:
        """The modules that fitting these models imports by name."""
        return [module for model in models for module in modules_of(model)]

    @staticmethod
    def is_fallback(model: str) -> bool:
        """Whether `predict` falls back on it, so that no study can do without it."""
        return bool(MODELS[model].fallback_for)

    def article_digest(self, name: str) -> str:
        """A fingerprint of the settings that bear on the library models."""
        libraries = self.models(name, "article/")
        study = self.studies[name]
        settings = study.model_dump(
            exclude_defaults=True, exclude={"models", "params", "explain", "refit", "retrain"}
        )
        return value_digest([settings, {model: study.params_of(model) for model in libraries}])[:12]

    @property
    def claimed(self) -> list[str]:
        """The article's studies that are in this run with their published settings."""
        return [
            name
            for name, digest in self.published.items()
            if name in self.studies and self.article_digest(name) == digest
        ]

    @property
    def covers_article(self) -> bool:
        return any(name in self.generated for name in self.published)


def study_files(entries: list[str]) -> dict[str, Path]:
    """Each entry is a study file, or the name of a shipped study."""
    files: dict[str, Path] = {}
    for entry in map(str, entries):
        shipped = STUDIES / f"{entry}.yaml"
        is_shipped = Path(entry).name == entry and shipped.is_file()
        file = (shipped if is_shipped else Path(entry)).absolute()
        name = file.stem
        if name.lower() in RESERVED_NAMES or re.search(r"[{}\n]|^\.|^\s|\s$|^$", name):
            raise InputError(f"{file}: {name!r} cannot name a folder of results; rename the study")
        if files.setdefault(name, file) != file:
            raise InputError(f"{file} and {files[name]} would share results/{name}; rename one")
    return files
