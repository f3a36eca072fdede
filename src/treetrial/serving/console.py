"""What `treetrial predict` prints."""

import pandas as pd

from treetrial.errors import listing
from treetrial.formatting import printable

ROUTINE = ("drift", "missing")


def describe(done: str, notes: pd.DataFrame) -> str:
    lines = [done]
    for check, column, message in notes[~notes["check"].isin([*ROUTINE, "few_rows"])].itertuples(
        index=False
    ):
        named = f" {column}:" if column and column not in message else ""
        title = check.removeprefix("retrain_").replace("_", " ").capitalize()
        lines.append(printable(f"{title}:{named} {message}"))
    reasons = notes[notes["check"].str.startswith("retrain_")]["column"].unique()
    if len(reasons):
        lines.append(printable(f"Retrain: the study's limits are passed for {listing(reasons)}."))
    elif notes["check"].isin(ROUTINE).any():
        lines.append(
            "Every feature, its missing rate and the scores are within the study's limits."
        )
    else:
        lines += list(notes["message"][notes["check"] == "few_rows"])
    return "\n".join(lines)
