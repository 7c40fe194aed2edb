"""From a file to a decision table."""

import os
from pathlib import Path
from typing import Literal

from roughcut.errors import RoughcutError
from roughcut.formats import delimited
from roughcut.formats.source import Source
from roughcut.table.decision_table import ColumnKey, ColumnKeys, DecisionTable, find_columns


def read_table(
    path: str | os.PathLike[str],
    *,
    target: ColumnKey | None = None,
    categorical: ColumnKeys | Literal["all"] = None,
    numeric: ColumnKeys = None,
    ignore: ColumnKeys = None,
) -> DecisionTable:
    """Read a CSV file with a header.

    Parameters
    ----------
    path : str or path
    target : name or position, optional
        The class column; by default the last.
    categorical, numeric, ignore : list of names or positions
        As for `DecisionTable`. Positions count the columns of the file, from 0.
    """
    return to_table(read_source(Path(path)), target, categorical, numeric, ignore)


def read_source(path: Path) -> Source:
    """Read a file's cells."""
    try:
        return delimited.read(path)
    except OSError as error:
        raise RoughcutError(f"Cannot read {str(path)!r}: {error.strerror or error}.") from None


def to_table(
    source: Source, target: ColumnKey | None, categorical: ColumnKeys, numeric: ColumnKeys, ignore: ColumnKeys
) -> DecisionTable:
    """Part the class column from the others."""
    names = source.frame.columns
    name = names[-1] if target is None else names[find_columns(target, names)[0]]
    return DecisionTable(source.frame, name, categorical=categorical, numeric=numeric, ignore=ignore)
