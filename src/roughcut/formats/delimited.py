"""Comma-separated text."""

import csv
from collections import Counter
from pathlib import Path

import polars as pl

from roughcut.errors import RoughcutError, listed
from roughcut.formats.source import Source

_MISSING = ["", "?", "NA", "N/A", "NaN", "<null>"]


def read(path: Path) -> Source:
    """Read UTF-8 text with commas and a header."""
    try:
        _check_shape(path)
        frame = pl.read_csv(path, glob=False, infer_schema_length=None, null_values=_MISSING, try_parse_dates=True)
    except (pl.exceptions.PolarsError, UnicodeError, csv.Error) as error:
        raise RoughcutError(f"Cannot read {str(path)!r} as UTF-8 CSV: {str(error).splitlines()[0]}") from None
    return Source(frame, lambda: pl.read_csv(path, glob=False, infer_schema=False))


def _check_shape(path: Path) -> None:
    """Polars would pad a short row with gaps and rename a repeated column, both without a word."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file)
        header = next(rows, [])
        if repeated := [name for name, count in Counter(header).items() if count > 1]:
            raise RoughcutError(f"Column names must differ, but {listed(repeated)} is repeated.")
        for row in rows:
            if row and len(row) != len(header):
                raise RoughcutError(f"Line {rows.line_num} has {len(row)} cells, but the header has {len(header)}.")
