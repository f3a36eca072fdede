"""A blend of forecasts that starts from a fixed mix, and leaves it as far as the backtests justify."""

import numpy as np
import pandas as pd
from scipy.optimize import nnls

from treetrial.arrays import Floats, Ints, filled
from treetrial.features.dataset import Inputs, Rows
from treetrial.features.metadata import FEW_CYCLES, PanelMetadata
from treetrial.models.ensembles import Average
from treetrial.models.registry import MODELS
from treetrial.models.spec import ModelSpec

KINDS = SMOOTH, INTERMITTENT, NEW, YOUNG = range(4)
MANY_ZEROS, FEW_ROWS = 0.3, 1000
LEAD_EDGES = 0.2, 0.55  # as shares of the rows
DOUBT = 0.2  # how far a weight may be expected to lie from where it starts
PASSES, MOST_ERRORS, LEAST_WEIGHT = 3, 20, 0.01

SPECS = [ModelSpec("forecast_blend", "ForecastBlend", "part")]


class ForecastBlend(Average):
    """Each kind of series has its own weights, and within a kind so has each group of leads.

    So a round that is too short to hold the seasons moves only the weights of young series.
    """

    saved = ("weights", "leads", "cells")

    def learn_from(self, predictions: dict[str, Floats], rows: Rows) -> None:
        panel, names = rows.panel, [name for name in predictions if MODELS[name].prior]
        edges = np.quantile(panel.lead, LEAD_EDGES) if len(rows.target) else np.empty(0)
        self.leads = np.unique(edges).tolist()
        errors = np.column_stack([predictions[name] for name in names]) - rows.target[:, None]
        kind, group, cells = _kinds(panel), np.searchsorted(self.leads, panel.lead), []
        priors = np.array([MODELS[name].prior for name in names], float)
        # With few rows to learn from, the models that learn start with less.
        trust = np.sqrt(self.config.train_rows / (self.config.train_rows + FEW_ROWS))
        priors[[MODELS[name].learns for name in names]] *= trust
        for each in KINDS:
            prior = priors[:, int(each == INTERMITTENT)] + 1e-9
            own = (kind == each) & (panel.spread > 0).to_numpy() & (panel.ceiling > 0).to_numpy()
            shared = self._solve(errors, rows, np.flatnonzero(own), prior / prior.sum())
            for at in range(len(self.leads) + 1):
                cells.append(self._solve(errors, rows, np.flatnonzero(own & (group == at)), shared))
        kept = np.array(cells) * (np.array(cells) >= LEAST_WEIGHT)
        kept, used = kept / kept.sum(axis=1, keepdims=True), kept.any(axis=0)
        self.cells = kept[:, used].tolist()
        counts = np.bincount(self._cells(panel), minlength=len(kept)) + 1e-9
        overall = np.average(kept, axis=0, weights=counts)
        self.weights = {
            name: float(w) for name, w, u in zip(names, overall, used, strict=True) if u
        }

    def _solve(self, errors: Floats, rows: Rows, at: Ints, prior: Floats) -> Floats:
        """The likeliest weights that are not negative and add up to 1, given a normal prior."""
        if not len(at):
            return prior
        panel, weights = rows.panel.take(at), prior
        unit = panel.spread.to_numpy()
        scaled = filled(errors[at] / unit[:, None], 0)
        # One wild period says no more about the models than a bad one does.
        scaled /= np.maximum(np.abs(scaled @ prior) / MOST_ERRORS, 1)[:, None]
        given = np.ones(len(at)) if panel.weight is None else panel.weight.to_numpy()
        for _ in range(PASSES):
            blended = scaled @ weights
            shares = given * self._emphasis(blended, panel, unit)
            if (loss := shares @ blended**2) <= 0:
                break
            gram = (scaled.T * shares) @ scaled * _evidence(panel) / loss
            weights = _on_simplex(gram, prior)
        return weights

    def _emphasis(self, errors: Floats, panel: PanelMetadata, unit: Floats) -> Floats:
        """The weights under which squared errors stand in for the study's metric."""
        unit = np.ones(len(unit)) if self.config.scaled_errors else unit
        if self.config.wants_median:
            return unit / np.maximum(np.abs(errors), 0.1)
        if not self.config.scaled_errors:
            return unit**2
        squares = pd.Series(errors**2).groupby(panel.series.to_numpy())
        return 1 / np.sqrt(squares.transform("mean").to_numpy() + 0.01)

    def _cells(self, panel: PanelMetadata) -> Ints:
        return _kinds(panel) * (len(self.leads) + 1) + np.searchsorted(self.leads, panel.lead)

    def combine_for(self, predictions: dict[str, Floats], rows: Inputs) -> Floats:
        shares = np.array(self.cells)[self._cells(rows.panel)].T
        parts = [
            share * predictions[name] for name, share in zip(self.weights, shares, strict=True)
        ]
        return rows.floored(np.sum(parts, axis=0))


def _kinds(panel: PanelMetadata) -> Ints:
    tests = [panel.zeros > MANY_ZEROS, panel.cycles < 1, panel.cycles < FEW_CYCLES]
    return np.select(tests, [INTERMITTENT, NEW, YOUNG], SMOOTH)


def _evidence(panel: PanelMetadata) -> float:
    """How many independent errors the rows are worth. Those from one origin go together."""
    return float(np.sqrt(panel.origin.value_counts().to_numpy()).sum())


def _on_simplex(gram: Floats, prior: Floats) -> Floats:
    """Minimise w'Gw + |w - prior|² / DOUBT². A heavy last equation makes the weights add up to 1."""
    values, vectors = np.linalg.eigh(gram)
    size, heavy = len(prior), 1e4 * np.sqrt(max(values[-1], 1))
    left = [
        np.sqrt(values.clip(0))[:, None] * vectors.T,
        np.eye(size) / DOUBT,
        np.full(size, heavy),
    ]
    weights = nnls(np.vstack(left), np.concatenate([np.zeros(size), prior / DOUBT, [heavy]]))[0]
    return weights / weights.sum()
