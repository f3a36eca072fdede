"""The plots that compare a study's models."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from treetrial.errors import listing
from treetrial.evaluation.metrics.registry import selectable
from treetrial.evaluation.results import Results
from treetrial.formatting import printable
from treetrial.report.drawing import COLOURS, Plot, plot
from treetrial.report.wording import metric_label

MOST_CLASSES = 12
FAR_BEHIND = 20  # times the winner's error; such a model would hide how the others differ


def _short(names: pd.Index) -> list[str]:
    return [printable(name)[:16] for name in names]


class Plots:
    def __init__(self, results: Results, details: dict[str, pd.DataFrame], target: str) -> None:
        self.results, self.target = results, printable(target)[:40]
        self.confusion, self.costs = details["confusion"], details["costs"].set_index("model")
        self.curves = dict(list(details["curves"].groupby(["curve", "model"])))
        self.winner = str(results.best())
        drawn = [c for c in ("date", "period") if (f"actual_by_{c}", self.winner) in self.curves]
        self.time_axis = drawn[0] if drawn else None
        leading = results.contenders[:3]
        self.shown = list(dict.fromkeys([self.winner, *leading, str(results.best("baseline"))]))
        self.scores = results.intervals()
        errors, least = self.scores["value"], self.scores["value"][self.winner]
        self.far = errors.index[(errors > FAR_BEHIND * least) & (results.sign > 0) & (least > 0)]

    def __iter__(self) -> Iterator[Plot]:
        winner, models = self.winner, len(self.results.ranking)
        tall = 0.9 + 0.24 * models
        better = "Lower" if self.results.sign > 0 else "Higher"
        caption = f"Best on the validation rows first, with 95% intervals. {better} is better."
        left_out = f" Far behind, and not shown: {listing(self.far)}." * bool(len(self.far))
        caption += left_out
        yield plot(
            "Test error" if self.results.sign > 0 else "Test score", caption, self._errors, tall
        )
        if len(self.confusion):
            caption = "On the test rows, as the threshold falls."
            yield plot("Precision against recall", caption, self._precision)
            yield plot("ROC curve", "On the test rows. The diagonal is guessing.", self._roc)
            yield plot("Confusion counts", f"Test rows, by what {winner} decides.", self._confusion)
        else:
            if self.time_axis:
                caption = "All series added up, over the test period."
                yield plot("Forecast against actual", caption, self._totals)
            caption = f"A sample of the test rows, by {winner}."
            yield plot("Predicted against actual", caption, self._fit)
            caption = "Prediction minus actual. A slope or a bend is a pattern missed."
            yield plot("Residuals", caption, self._residuals)
        if any(curve == "learning" for curve, _ in self.curves):
            caption = "Held-out loss after each round of boosting."
            yield plot("Learning curves", caption, self._learning)
        caption = f"Test result and time to fit. {better} and further left is better."
        yield plot("Quality against cost", caption + left_out, self._cost)
        if "contaminated" in self.results.conditions:
            caption = "Test error when some training targets are wrong."
            yield plot("Clean against contaminated", caption, self._contaminated, tall + 0.3)

    def _lines(self, axes: Any, curve: str, models: list[str], **style: Any) -> None:
        for model in models:
            if (points := self.curves.get((curve, model))) is not None:
                axes.plot(points["x"], points["y"], label=model, linewidth=1.4, **style)
        axes.legend()

    def _errors(self, axes: Any) -> None:
        table = self.scores.drop(self.far).iloc[::-1]
        colours = [COLOURS[0] if model == self.winner else "0.45" for model in table.index]
        axes.hlines(table.index, table["low"], table["high"], colours, linewidth=1.4)
        axes.scatter(table["value"], table.index, c=colours, s=20, zorder=3)
        axes.set_xlabel(metric_label(self.results.main_metric))

    def _precision(self, axes: Any) -> None:
        self._lines(axes, "precision_recall", self.shown, drawstyle="steps-pre")
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.01), ylim=(0, None))

    def _roc(self, axes: Any) -> None:
        axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
        self._lines(axes, "roc", self.shown)
        axes.set(xlabel="false positive rate", ylabel="true positive rate")

    def _confusion(self, axes: Any) -> None:
        alerts = self.results.test_alerts("capacity")
        alerts = alerts.query("condition == 'base' and model == @self.winner")
        if len(alerts):
            outcomes = alerts[["tp", "fn", "fp", "tn"]].to_numpy().reshape(2, 2)
            counts = pd.DataFrame(outcomes, ["positive", "negative"], ["alert", "no alert"])
            axes.set_xlabel("at the capacity threshold")
        else:
            own = self.confusion.query("model == @self.winner")
            names = own.groupby("actual")["rows"].sum().nlargest(MOST_CLASSES).index.sort_values()
            counts = own.pivot(index="actual", columns="predicted", values="rows")
            counts = counts.reindex(names, columns=names).fillna(0)
            axes.set_xlabel("likeliest class")
        shares = counts.div(counts.sum(axis=1).clip(lower=1), axis=0).to_numpy(float)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1.2, edgecolors="white")
        style = {"ha": "center", "va": "center", "size": min(12, 60 / len(counts))}
        for (row, column), count in np.ndenumerate(counts.to_numpy(int)):
            colour = "white" if shares[row, column] > 0.7 else "black"
            axes.text(column + 0.5, row + 0.5, f"{count:,}", color=colour, **style)
        middles = np.arange(len(counts)) + 0.5
        axes.set_xticks(middles, _short(counts.columns), rotation=45 * (len(counts) > 4))
        axes.set_yticks(middles, _short(counts.index))
        axes.set(ylabel=f"actual {self.target}", ylim=(len(counts), 0))

    def _totals(self, axes: Any) -> None:
        forecasts = [("forecast", m, m) for m in dict.fromkeys([self.winner, self.shown[-1]])]
        for curve, model, label in [("actual", self.winner, "actual"), *forecasts]:
            points = self.curves[f"{curve}_by_{self.time_axis}", model]
            x = pd.to_datetime(points["x"], unit="s") if self.time_axis == "date" else points["x"]
            style = {"color": "0.15"} if label == "actual" else {}
            axes.plot(x, points["y"], label=label, linewidth=1.4, **style)
        axes.set_ylabel(self.target)
        axes.legend()

    def _fit(self, axes: Any) -> None:
        points = self.curves["predicted_actual", self.winner]
        axes.scatter(points["x"], points["y"], s=10, alpha=0.5, linewidths=0)
        axes.axline((points["x"].iloc[0],) * 2, slope=1, color="0.5", linestyle=":")
        axes.set(xlabel="predicted", ylabel=f"actual {self.target}")

    def _residuals(self, axes: Any) -> None:
        points = self.curves["predicted_actual", self.winner]
        axes.scatter(points["x"], points["x"] - points["y"], s=10, alpha=0.5, linewidths=0)
        axes.axhline(0, color="0.5", linestyle=":")
        axes.set(xlabel="predicted", ylabel="residual")

    def _learning(self, axes: Any) -> None:
        boosters = [model for model in self.results.ranking if ("learning", model) in self.curves]
        self._lines(axes, "learning", boosters[: len(COLOURS)])
        axes.set(xlabel="round", ylabel=metric_label(selectable(len(self.confusion) > 0)[0]))

    def _cost(self, axes: Any) -> None:
        errors = self.scores["value"][self.results.contenders].drop(self.far, errors="ignore")
        seconds = self.costs["fit_seconds"].clip(lower=1e-3)
        # Only models that no cheaper one beats are named, with the winner; the rest would collide.
        cheapest_first = seconds[errors.index].sort_values().index
        losses = self.results.sign * errors
        frontier = errors[losses <= losses[cheapest_first].cummin()[errors.index]].index
        axes.scatter(seconds[errors.index], errors, s=18, color="0.65")
        named = dict.fromkeys([self.winner, *frontier])
        for model, marker in zip(named, "*osD^v<>Pph", strict=False):
            axes.scatter(seconds[model], errors[model], s=34, label=model, marker=marker, zorder=3)
        label = metric_label(self.results.main_metric)
        axes.set(xscale="log", xlabel="seconds to fit", ylabel=label)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    def _contaminated(self, axes: Any) -> None:
        models, metric = self.results.ranking[::-1], self.results.main_metric
        clean = self.results.scores("test", "base")[metric][models]
        dirty = self.results.scores("test", "contaminated")[metric][models]
        axes.hlines(models, clean, dirty, "0.7")
        axes.scatter(dirty, models, s=34, label="contaminated", color=COLOURS[1], zorder=3)
        axes.scatter(clean, models, s=14, label="clean", color=COLOURS[0], zorder=3)
        axes.set_xlabel(metric_label(metric))
        axes.legend(loc="upper right")
