"""Which features a table gets besides its own columns. docs/features.md gives the rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.classes import Classes
from treetrial.data.identifiers import named_like_an_entity
from treetrial.errors import listing
from treetrial.features.derived.base import FittedTransformer
from treetrial.features.derived.categories import LevelStatistics, many_level_columns
from treetrial.features.derived.cross_fitting import CrossFitted, Labels
from treetrial.features.derived.dates import date_transformers
from treetrial.features.derived.ratios import pairs_of
from treetrial.features.derived.text import Text
from treetrial.features.encoding import is_constant
from treetrial.features.transformers import Context, make_columns
from treetrial.spread import is_skewed, log_unit, logged
from treetrial.training.selection import FeatureSelector

type Columns = dict[str, pd.Series]

MOST_CLASSES = 8
PAIRED_COLUMNS, FEWEST_VALUES, MOST_PAIRS = 10, 5, 10
MOST_GIVEN, MOST_OF_A_FAMILY, SHARE_OF_GAIN = 100, 40, 0.95
# The share of resamples in which a family must help. What an analyst would always build stays unless
# it does harm.
CONFIDENCE, CONFIDENCE_IF_USUAL = 0.85, 0.3


@dataclass(frozen=True)
class Derived:
    """Some features of every usable row, and what made them."""

    family: str
    sources: list[str]
    columns: Columns
    transformer: FittedTransformer | None = None  # History has a plan instead.
    later: Columns = field(default_factory=dict)  # for the refit, of those learnt from labels

    def only(self, names: Iterable[str]) -> Derived:
        wanted = set(names)
        return replace(self, columns={n: each for n, each in self.columns.items() if n in wanted})


def columns_of(groups: Iterable[Derived]) -> Columns:
    return {name: column for each in groups for name, column in each.columns.items()}


def named_targets(
    target: pd.Series, training: pd.Series, name: str, classes: Classes | None
) -> pd.DataFrame:
    """What features may learn of the labels, under names that read well in theirs."""
    if classes and len(classes.names) == 2:
        return (1.0 * target).to_frame(name)
    if classes:
        commonest = target[training].value_counts().index[:MOST_CLASSES]
        return pd.DataFrame(
            {f"{name} = {classes.names[k]}": 1.0 * (target == k) for k in commonest}
        )
    if is_skewed(seen := target[training].to_numpy()):
        return pd.DataFrame(
            {f"log {name}": logged(target.to_numpy(), log_unit(seen))}, target.index
        )
    return target.to_frame(name)


@dataclass(frozen=True)
class Deriver:
    context: Context
    labels: Labels
    free: list[str]  # the columns that features may be made of
    checks: Checks

    @property
    def study(self) -> FeatureSettings:
        return self.context.study

    def _training(self, names: list[str]) -> pd.DataFrame:
        return self.context.rows[names][self.labels.training]

    def usable(self, group: Derived) -> Derived:
        """A column of the file keeps its name, and a feature that never varies says nothing."""
        new = (name for name in group.columns if name not in self.context.rows)
        return group.only(n for n in new if not is_constant(group.columns[n][self.labels.training]))

    def _made(self, transformer: FittedTransformer) -> Derived:
        def as_series(columns: dict[str, np.ndarray]) -> Columns:
            return {
                n: pd.Series(each, self.context.rows.index, name=n) for n, each in columns.items()
            }

        learnt: Columns = {}
        later: Columns = {}
        if isinstance(transformer, CrossFitted):
            transformer, trial, refit = transformer.cross_fit(self.context, self.labels)
            learnt, later = as_series(trial), as_series(refit)
        columns = learnt | make_columns([transformer], self.context, lambda n: n not in learnt)
        return self.usable(
            Derived(transformer.family, transformer.columns, columns, transformer, later)
        )

    def dates(self) -> list[Derived]:
        names = [*filter(None, [self.study.time]), *self.free]
        dated = [name for name in names if self.context.rows[name].dtype.kind == "M"]
        return list(map(self._made, date_transformers(self._training(dated))))

    def texts(self, names: list[str]) -> list[Derived]:
        columns, targets = self._training(names), list(self.labels.targets)
        return [self._made(Text.fit(columns[name], targets, self.study.seed)) for name in names]

    def categories(self) -> list[Derived]:
        """With a time, these would look ahead. An entity's history takes their place."""
        names = [] if self.study.time else many_level_columns(self._training(self.free))
        rows, targets = self.context.rows, list(self.labels.targets)
        return [self._made(LevelStatistics.of(rows[name], targets)) for name in names]

    def derive(
        self,
        own: Columns,
        texts: list[str],
        history: list[Derived],
        replaceable: list[str],
        make_selector: Callable[[], FeatureSelector],
    ) -> tuple[Columns, list[Derived]]:
        """The file's own columns that stay, and the derived features.

        What the study names is kept. The rest is put on trial, if the study holds one.
        """
        study, words = self.study, self.texts(texts)
        dates = self.dates() if "dates" in study.derive else []
        selector = make_selector() if {"categories", "ratios"} & set(study.derive) else None
        if not (selector and selector.can_judge):
            gone = [name for name in replaceable if study.entities or named_like_an_entity(name)]
            return _without(own, gone), [each for each in words + dates + history if each.columns]
        named = words * bool(study.text) + history * bool(study.entities)
        found = [words * (not study.text), history * (not study.entities), dates]
        kept = named + self._validated(selector, own | columns_of(named), found)
        if replaceable and any(each.transformer is None and each.columns for each in kept):
            own = _without(own, _unneeded(selector, own | columns_of(kept), replaceable))
        return own, [each for each in kept if each.columns]

    def _validated(
        self, selector: FeatureSelector, given: Columns, usual: list[list[Derived]]
    ) -> list[Derived]:
        """What helps of the `usual` families, the categories and the ratios, taken in turn."""
        kept: list[Derived] = []
        best = selector.validate(given)
        if len(given) > MOST_GIVEN:
            # On a wide table, the columns that matter are enough to judge the new ones by.
            given = {name: given[name] for name in best.gains.index[:MOST_GIVEN]}
            best = selector.validate(given)

        def consider(groups: list[Derived], needed: float) -> None:
            nonlocal best
            if not (new := columns_of(groups)):
                return
            tried = selector.validate(given | columns_of(kept) | new)
            strongest = _strongest(tried.gains[tried.gains.index.isin(new)])
            helps = bool(strongest) and selector.confidence(tried, best) >= needed
            if helps:
                kept.extend(each.only(strongest) for each in groups)
                best = tried
            self._note(groups[0].family, strongest * helps)

        for family in usual:
            consider(family, CONFIDENCE_IF_USUAL)
        if "categories" in self.study.derive:
            consider(self.categories(), CONFIDENCE)
        if "ratios" in self.study.derive:
            consider(self._ratios(selector, given | columns_of(kept), best.gains), CONFIDENCE)
        return kept

    def _ratios(self, selector: FeatureSelector, given: Columns, gains: pd.Series) -> list[Derived]:
        """Every pair of the leading numbers is offered at once, and the most used are made."""
        names = [n for n in gains.index if n in self.free and self.context.rows[n].dtype == float]
        rows = self.context.rows[names].loc[selector.index]
        names = [name for name in names if rows[name].nunique() >= FEWEST_VALUES][:PAIRED_COLUMNS]
        sample = Context(rows[names], self.study)
        pairs = list(pairs_of(sample.rows[selector.training]))
        if not (offered := make_columns(pairs, sample, lambda name: name not in given)):
            return []
        used = selector.validate(given | offered).gains
        chosen = used.index[used.index.isin(offered)][:MOST_PAIRS]
        return [self._made(each) for each in pairs if next(each(sample))[0] in chosen]

    def _note(self, family: str, kept: list[str]) -> None:
        found = f"kept {len(kept)}: {listing(kept, 3)}" if kept else "did not support any"
        self.checks.note("derived", "", f"Of the features from {family}, validation {found}")


def _without(columns: Columns, names: list[str]) -> Columns:
    return {name: each for name, each in columns.items() if name not in names}


def _unneeded(selector: FeatureSelector, columns: Columns, names: list[str]) -> list[str]:
    """Those of these columns that can go without harm."""
    best, gone = selector.validate(columns), list[str]()
    for name in names:
        tried = selector.validate(_without(columns, [*gone, name]))
        if selector.confidence(tried, best) >= CONFIDENCE_IF_USUAL:
            best, gone = tried, [*gone, name]
    return gone


def _strongest(gains: pd.Series) -> list[str]:
    """The fewest features that hold nearly all of these gains."""
    needed = gains.cumsum() - gains < SHARE_OF_GAIN * gains.sum()
    return gains.index[needed][:MOST_OF_A_FAMILY].tolist()
