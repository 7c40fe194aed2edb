"""One column of a table, as the models read it."""

import dataclasses
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from roughcut.kernels.arrays import Array, Flags, Floats, Ints

Kind = Literal["numeric", "categorical", "date"]

_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z](Id|ID)$|编号$|序号$")
_FEWEST_ROWS_FOR_ID = 10
_REPEATS_EXPECTED = 15  # of random whole numbers, for a lack of repeats to be no accident


def named_like_id(name: str) -> bool:
    """Whether a column's name ends in the word id."""
    return bool(_ID_NAME.search(name))


@dataclass(frozen=True, eq=False)
class Column:
    """A named column.

    A numeric column has `values` of any real type, NaN where missing; a date column has seconds
    since 1970. A categorical column has codes into `labels`, and ``len(labels)`` where missing.
    Every label occurs. `declared` says that the user gave the kind.
    """

    name: str
    kind: Kind
    values: Array
    labels: tuple[Any, ...] = ()
    declared: bool = False

    @classmethod
    def from_codes(cls, name: str, codes: Ints, labels: list[Any], *, declared: bool = False) -> "Column":
        """A categorical column, without the labels that no row has."""
        used = np.bincount(codes, minlength=len(labels) + 1) > 0
        used[-1] = True
        if not used.all():
            codes = (np.cumsum(used) - 1)[codes]
            labels = [label for label, occurs in zip(labels, used, strict=False) if occurs]
        return cls(name, "categorical", codes.astype(np.min_scalar_type(len(labels))), tuple(labels), declared)

    @property
    def categorical(self) -> bool:
        return self.kind == "categorical"

    def missing(self) -> Flags:
        """Which cells are missing."""
        return np.asarray(self.values == len(self.labels) if self.categorical else np.isnan(self.values))

    def floats(self) -> Floats:
        """A new float64 array of the values or codes, with NaN where missing."""
        values = self.values.astype(np.float64)
        if self.categorical:
            values[self.missing()] = np.nan
        return values

    @cached_property
    def extremes(self) -> tuple[Any, Any]:
        """The lowest and highest value or code, NaN aside."""
        return np.fmin.reduce(self.values).item(), np.fmax.reduce(self.values).item()

    @cached_property
    def codes(self) -> dict[Any, int]:
        """The code of each label, also by its spelling: a batch of "1" and "x" may come as numbers if it has no "x"."""
        places = list(enumerate(self.labels))
        return {str(label): code for code, label in places} | {label: code for code, label in places}

    def scaled(self) -> Floats:
        """`floats`, with a numeric column scaled to [0, 1]."""
        values = self.floats()
        if not self.categorical:
            low, high = (end / 2 for end in self.extremes)  # halves cannot overflow
            values *= 0.5
            values -= low
            values /= (high - low) or 1.0
        return values

    def count_distinct(self) -> int:
        """The number of different values, gaps aside."""
        if self.categorical:
            return len(self.labels)
        if self.is_byte_sized():
            return int(np.count_nonzero(np.bincount(self.values.astype(np.uint8))))
        return len(np.unique(self.values[~self.missing()]))

    def is_byte_sized(self) -> bool:
        """Whether the cells are integers from 0 to 255, which can be counted with no sort."""
        return (
            self.values.dtype.kind in "iu" and len(self.values) > 0 and 0 <= self.extremes[0] <= self.extremes[1] < 256
        )

    def is_constant(self) -> bool:
        """Whether all cells are equal. A missing cell is one more value."""
        low, high = self.extremes
        return bool(low != low or (low == high and (self.categorical or not self.missing().any())))

    def is_id(self) -> bool:
        """Whether this is a row counter, or differs on nearly every row and is text or a number named like an id."""
        if self.declared or self.kind == "date" or len(self.values) < _FEWEST_ROWS_FOR_ID:
            return False
        low, high = self.extremes
        if not high - low + 1 >= len(self.values) / 2:  # too few values, or too few cells that have one
            return False
        present = self.values[~self.missing()]
        n_rows = len(present)
        if 2 * n_rows < len(self.values) or n_rows < _FEWEST_ROWS_FOR_ID:
            return False
        if self.categorical:
            return len(self.labels) >= 0.9 * n_rows
        named = named_like_id(self.name) or (self.name == "column_1" and low >= 1000)
        if named and not (present % 1).any() and self.count_distinct() >= 0.9 * n_rows:
            return True
        # A counter is still one after the rows are shuffled and split for cross-validation.
        span = high - low + 1
        if not n_rows <= span <= 3 * n_rows or (present % 1 != 0).any():
            return False
        if n_rows * n_rows / (2 * span) < _REPEATS_EXPECTED:
            return bool((np.diff(present.astype(np.float64)) == 1).all())
        return self.count_distinct() == n_rows

    def sliced(self, rows: slice) -> "Column":
        """A view of some rows. Unlike `take`, it keeps labels that no longer occur."""
        return dataclasses.replace(self, values=self.values[rows])

    def take(self, rows: Ints | Flags) -> "Column":
        """This column on some of its rows."""
        if self.categorical:
            return Column.from_codes(self.name, self.values[rows], list(self.labels), declared=self.declared)
        return Column(self.name, self.kind, self.values[rows], declared=self.declared)
