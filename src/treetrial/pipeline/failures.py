"""The wording of failed jobs, and one message for each cause however many jobs it failed."""

from collections.abc import Iterable
from dataclasses import dataclass

from treetrial.errors import listing


@dataclass(frozen=True)
class Failure:
    cause: str
    log: str = ""  # for a cause that does not explain itself
    job: str = ""  # named only if its study carried on without it

    def __str__(self) -> str:
        return self.message([])

    def message(self, others: list[str]) -> str:
        also = f", as did {listing(others, 3)}" * bool(others)
        details = f"\nThe details are in {self.log}" * bool(self.log)
        return f"{self.job} failed{also}: " * bool(self.job) + self.cause + details


def one_for_each_cause(failures: Iterable[Failure]) -> list[str]:
    by_cause: dict[str, dict[str, Failure]] = {}
    for failure in failures:
        by_cause.setdefault(failure.cause, {}).setdefault(failure.job, failure)
    # A cause that stopped a study needs no list of the jobs that it failed on the way.
    return [
        jobs.get("", first).message([each.job for each in others])
        for jobs in by_cause.values()
        for first, *others in [jobs.values()]
    ]
