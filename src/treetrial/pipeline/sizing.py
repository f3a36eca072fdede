"""The threads and memory that a study's jobs ask for, from the size of its data."""

from pathlib import Path

from treetrial.digests import data_files
from treetrial.experiments.registry import Study

BYTES_PER_THREAD = 5_000_000
REFIT_BYTES_PER_THREAD = 1_000_000  # It runs several fits side by side.
MOST_THREADS = 16
TEXT_PER_BYTE = 5  # of a compressed file
GENERATED_ROW = 70
# Measured by benchmarks/scale.py: a process with its libraries, and its working copies of the table.
PROCESS_MB, COPIES = 700, 8
TABLE_COPIES, FORECAST_COPIES, SAMPLED_BYTES = 30, 50, 80_000_000


def text_bytes(study: Study) -> int:
    """About how large the data would be as CSV."""
    if isinstance(study.data, str):
        return sum(
            file.stat().st_size
            * (1 if file.suffix.lower() in (".csv", ".tsv", ".txt") else TEXT_PER_BYTE)
            for file in data_files(Path(study.data))
        )
    data = study.data
    return GENERATED_ROW * (data.rows or 2 * (data.items or 20) * (data.days or 120))


def threads(study: Study, bytes_per_thread: int = BYTES_PER_THREAD) -> int:
    """A small table gains nothing from threads; other jobs can use the cores."""
    return min(MOST_THREADS, 1 + text_bytes(study) // bytes_per_thread)


def model_threads(study: Study, cores: int | None) -> int:
    """Models side by side use cores best, as long as memory can hold several."""
    if cores is None or text_bytes(study) > SAMPLED_BYTES:
        return threads(study)
    return min(threads(study), max(1, cores // 2))


def memory_mb(study: Study) -> int:
    size = text_bytes(study)
    # A forecast's row becomes dozens of features, and a large table's members learn from samples.
    features = FORECAST_COPIES if study.horizon else TABLE_COPIES
    return PROCESS_MB + max(COPIES * size, features * min(size, SAMPLED_BYTES)) // 2**20
