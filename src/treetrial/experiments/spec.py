"""What an experiment is. One rule runs them all."""

from dataclasses import dataclass
from typing import Literal

from treetrial.config.sections import Section
from treetrial.config.study import StudySettings


class ExperimentSettings(Section):
    def require_suits(self, study: StudySettings) -> None:
        """Raise a ValueError if these settings do not go with the rest of the study."""


@dataclass(frozen=True)
class Experiment:
    """Its file also holds `run(inputs, settings)`, which returns a frame for each of `tables`."""

    name: str  # the study key that turns it on
    settings: type[ExperimentSettings] | None  # None if the study has that key for another purpose
    tables: tuple[str, ...]
    rule: str = ""  # the name of its rule, if not that of its key
    models: Literal["each", "all", "none"] = "all"  # of the study's, in one job
    uses: tuple[str, ...] = ()  # other models that it fits
    module: str = ""  # The registry fills this in.
