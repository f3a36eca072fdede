"""What `treetrial predict` prints."""

from pathlib import Path

from treetrial.errors import listing
from treetrial.report.markdown import printable
from treetrial.serving.predicting import Outcome

ROUTINE = ("drift", "missing")


def describe(outcome: Outcome, output: Path) -> str:
    table, notes = outcome.predictions, outcome.notes
    lines = [f"Scored {len(table):,} rows with {outcome.model}: {output}"]
    if (orders := outcome.files.get("orders")) is not None:
        lines.append(
            f"Orders: {orders['order'].sum():,.0f} units on {len(orders):,} lines, "
            f"{orders['review'].sum():,} of them marked for review"
        )
    if fallbacks := table["fallback"].sum():
        lines.append(f"Fallback: {fallbacks:,} rows could not be scored, and got the baseline")
    for check, column, message in notes[~notes["check"].isin(ROUTINE)].itertuples(index=False):
        named = f" {column}:" if column and column not in message else ""
        lines.append(
            printable(
                f"{check.removeprefix('retrain_').replace('_', ' ').capitalize()}:{named} {message}"
            )
        )
    reasons = notes[notes["check"].str.startswith("retrain_")]["column"].unique()
    if len(reasons):
        lines.append(printable(f"Retrain: the study's limits are passed for {listing(reasons)}."))
    elif notes["check"].isin(ROUTINE).any():
        lines.append(
            "Every feature, its missing rate and the scores are within the study's limits."
        )
    else:
        lines.append("There are too few rows to check for drift.")
    return "\n".join(lines)
