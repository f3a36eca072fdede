"""Which studies a run covers. Everything that can be checked without their data is checked."""

import re
from pathlib import Path
from typing import Any

from treetrial.config.paths import STUDIES
from treetrial.config.sections import Generated
from treetrial.digests import data_digest, value_digest
from treetrial.errors import InputError, suggest
from treetrial.experiments.registry import load_study
from treetrial.models.registry import MODELS, PORTFOLIO, TUNED
from treetrial.pipeline.ownership import protect_results
from treetrial.pipeline.protection import protect_generated, protect_inputs

CONFIG_KEYS = ("studies", "published", "lessons")
RESERVED_NAMES = (
    "article",
    "hand",
    "lessons",
    "logs",
    "claims.csv",
    "parity.csv",
    "index.html",
    "readme.md",
)


class Plan:
    def __init__(self, config: dict[str, Any]) -> None:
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
        self.generated = [name for name in self.studies if name not in self.data_digests]
        written = [Path("results", name) for name in (*self.studies, *RESERVED_NAMES)]
        data = [Path(each.data) for each in self.studies.values() if isinstance(each.data, str)]
        protect_inputs(data, written + [Path(f"data/{name}.csv") for name in self.generated])
        for name, study in self.studies.items():
            protect_results(self.files[name], study, self.data_digests.get(name))
            if isinstance(study.data, Generated):
                protect_generated(name, study.data)

    def _data_digest(self, name: str, data: str) -> str:
        try:
            return data_digest(Path(data))
        except OSError as error:
            raise InputError(f"{self.files[name]}: data: {data}: {error.strerror}") from None

    def models(self, name: str, article: bool = False) -> list[str]:
        models = self.studies[name].all_models
        return [
            model
            for model in models
            if not article or (MODELS[model].kind == "library" and model not in TUNED | PORTFOLIO)
        ]

    def article_digest(self, name: str) -> str:
        """A fingerprint of the settings that bear on the library models."""
        libraries = self.models(name, article=True)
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
        file = (
            shipped if Path(entry).name == entry and shipped.is_file() else Path(entry)
        ).absolute()
        name = file.stem
        if name.lower() in RESERVED_NAMES or re.search(r"[{}\n]|^\.|^\s|\s$|^$", name):
            raise InputError(f"{file}: {name!r} cannot name a folder of results; rename the study")
        if files.setdefault(name, file) != file:
            raise InputError(f"{file} and {files[name]} would share results/{name}; rename one")
    return files
