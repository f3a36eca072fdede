"""Where tickets are kept, and when one is written afresh."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from treetrial.files import read_json, write_text
from treetrial.pipeline import receipts
from treetrial.pipeline.tickets import Ticket

FOLDER = Path(".snakemake/tickets")


def path_of(make: Callable[..., Ticket], wildcards: dict[str, str]) -> Path:
    parts = [wildcards.get(key, "").strip("/") for key in ("study", "view", "model", "lesson")]
    return FOLDER.joinpath(*parts, f"{make.__name__}.json")


def issue(ticket: Ticket, path: Path) -> None:
    """Rewrite a ticket that has changed, or whose job's files are not as it left them."""
    try:
        unchanged = json.dumps(read_json(path)["job"]) == json.dumps(ticket)
    except (FileNotFoundError, ValueError, KeyError):
        unchanged = False
    if not (unchanged and receipts.is_intact(path)):
        # Snakemake would ignore a newer file with the same content.
        write_text(json.dumps({"job": ticket, "issued": time.time_ns()}, indent=2), path)
