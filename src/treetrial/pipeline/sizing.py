"""The threads and memory that a study's jobs ask for, from the size of its data."""

from pathlib import Path

from treetrial.study import Study

BYTES_PER_THREAD = 5_000_000
MOST_THREADS = 16
TEXT_PER_BYTE = 5  # of a compressed file
GENERATED_ROW = 70
# Measured by benchmarks/scale.py: a process with its libraries, and its working copies of the table.
PROCESS_MB, COPIES = 700, 7


def text_bytes(study: Study) -> int:
    """About how large the data would be as CSV."""
    if isinstance(study.data, str):
        file = Path(study.data)
        return file.stat().st_size * (
            1 if file.suffix.lower() in (".csv", ".tsv", ".txt") else TEXT_PER_BYTE
        )
    data = study.data
    return GENERATED_ROW * (data.rows or 2 * (data.items or 20) * (data.days or 120))


def threads(study: Study) -> int:
    """A small table gains nothing from threads; other jobs can use the cores."""
    return min(MOST_THREADS, 1 + text_bytes(study) // BYTES_PER_THREAD)


def memory_mb(study: Study) -> int:
    return PROCESS_MB + COPIES * text_bytes(study) // 2**20
