"""The one place where a study's task is looked up."""

from treetrial.tasks.base import Task


def task_for(name: str) -> Task:
    """Each is imported late, so that a study pays only for its own."""
    if name == "classification":
        from treetrial.tasks.classification.task import Classification

        return Classification()
    if name == "forecast":
        from treetrial.tasks.forecast.task import Forecast

        return Forecast()
    return Task()
