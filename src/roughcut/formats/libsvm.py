"""LIBSVM: a label, then index:value for each cell that is not 0."""

import array
import re

import numpy as np
import polars as pl

from roughcut.errors import RoughcutError
from roughcut.formats.source import Reading, Source
from roughcut.formats.text import numbered_lines
from roughcut.table.convert import check_size


def claims(head: bytes) -> bool:
    """Whether the first line with more than a label has only such entries."""
    lines = (line for _, line in numbered_lines(head[:100_000], "#") if len(line.split()) > 1)
    return bool(re.match(r"[-+\d.]+(\s+qid:\d+)?(\s+\d+:[-+\d.eE]+){1,5}(\s+\d+:|\s*$|\s*#)", next(lines, "")))


def read(data: bytes, name: str, reading: Reading) -> Source:
    """The columns are ``class``, and ``feature_N`` for index N."""
    labels, lengths, indices, values = [], [], array.array("q"), array.array("d")
    for number, line in numbered_lines(data, "#"):
        label, *entries = line.partition("#")[0].split()
        try:
            float(label)
            row = [(int(index), float(value)) for index, value in (e.split(":") for e in entries if e[:4] != "qid:")]
            if len(dict(row)) < len(row) or any(not 0 <= index < 2**62 for index, _ in row):
                raise ValueError
        except ValueError:
            raise RoughcutError(
                f"Line {number} should have one label, then index:value entries with different indices."
            ) from None
        labels.append(label)
        lengths.append(len(row))
        indices.extend(index for index, _ in row)
        values.extend(value for _, value in row)
    first, last = min(1, min(indices, default=1)), max(indices, default=0)
    check_size(len(labels), last + 1 - first, reading.max_cells)
    cells = np.zeros((last + 1 - first, len(labels)))
    cells[np.asarray(indices) - first, np.repeat(np.arange(len(labels)), np.array(lengths, int))] = values
    features = (pl.Series(f"feature_{index}", column) for index, column in enumerate(cells, first))
    return Source.of(pl.DataFrame([pl.Series("class", labels, pl.String), *features]), target="class")
