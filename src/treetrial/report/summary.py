"""A study's summary in Markdown, and the headline that ends a run."""

from collections.abc import Callable, Iterator

import pandas as pd

from treetrial.evaluation.results import Results
from treetrial.formatting import printable
from treetrial.report.markdown import cells, escape, markdown_table
from treetrial.report.wording import RULES, verdict

# Checks that change what the rows or columns are. The others stay in checks.csv and the report.
TOLD = (
    "rows_set_aside",
    "positive",
    "mixed",
    "codes",
    "century",
    "case",
    "row_names",
    "holidays",
    "entity",
    "entities",
    "text",
    "unmatched",
    "hidden_column",
    "unreadable_column",
)


def headline(results: Results, quote: Callable[[str], str] = printable) -> str:
    """The answer in words, then every model from best to worst on validation rows."""
    metric, test = results.main_metric, results.scores("test")
    table = test.drop(columns=list({"accuracy", "brier"} - {metric}), errors="ignore").add_prefix(
        "test "
    )
    table.insert(0, f"valid {metric}", results.scores("valid")[metric])
    alerts = results.test_alerts("capacity").query("condition == 'base'").set_index("model")
    if len(alerts):
        table["alerts"], table["caught"] = alerts["alerts"], alerts["tp"]
    alarms = [f"Leak alarm: {quote(message)}." for message in results.alarms["message"]]
    alarms += [f"Left out, because {quote(message)}" for message in results.failures]
    told = results.checks[results.checks["check"].isin(TOLD)]
    for column, message in told[["column", "message"]].itertuples(index=False):
        alarms.append(quote(f"Column {column}: " * bool(column) + message) + ".")
    ranked = markdown_table(cells(table.loc[results.ranking].reset_index()))
    return "\n\n".join([" ".join(verdict(results)), *alarms, ranked]) + "\n"


def summary(name: str, results: Results) -> str:
    sections = [f"## {title}\n\n{markdown_table(table)}\n" for title, table in _sections(results)]
    return "\n".join([f"# {escape(name)}\n", headline(results, escape), *sections])


def _sections(results: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "Rows", cells(results.splits)
    base = cells(results.scores("test"))
    for condition in results.conditions[1:]:
        before = "clean" if condition == "contaminated" else "ordinary"
        arrows = base + " -> " + cells(results.scores("test", condition))
        yield f"Test metrics, {before} -> {condition} training", arrows.reset_index()
    for rule, title in RULES.items():
        if len(alerts := results.test_alerts(rule)):
            yield title, cells(alerts.dropna(axis="columns", how="all"))
    if len(results.checks):
        yield "Checks", cells(results.checks)
