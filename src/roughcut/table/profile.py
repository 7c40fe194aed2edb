"""The facts about a column, and every verdict that follows from them."""

import math
import re
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from roughcut.kernels.arrays import Array, tallies
from roughcut.table.hashing import label_hashes, mixed, whole_codes

Kind = Literal["numeric", "categorical", "date"]

MOST_WHOLE_VALUES = 32  # of a numeric column that is discrete as it stands
SKETCH_SIZE = 4096  # the smallest hashes of a column's values, which tell how many there are to about 2%
_ID_NAME = re.compile(r"(^|[\W_])(?i:id)$|[a-z](Id|ID)$|编号$|序号$")
_FEWEST_ROWS_FOR_ID = 10
_ID_SHARE = 0.9  # of the cells of an id differ: real keys have a few repeats
_COUNTER_SPAN = 3  # times its rows. A counter is still one after a split for cross-validation
_REPEATS_EXPECTED = 15  # of random whole numbers, for a lack of repeats to be no accident
_MOST_FRACTIONS, _MOST_SCATTERED = 10, 20  # classes that are fractions, or that have under two rows each
_EVEN_CLASSES = 4  # times fewer rows than the mean: the last of numbered classes has more, and the tail of a count less
_KEY_NAME = re.compile(r"(?i:key|customer|client|user|account|member|patient|subject|person|household)")
_FEWEST_KEYS = 20
#: Rows for each value of a key. With more, its categories can be learnt like any others, unless it is named like one.
_ROWS_PER_KEY, _ROWS_PER_NAMED_KEY = 30, 100
_MOST_WORDS = 64  # such as states. More values than this may be a key even without a digit in them
_EVEN_KEYS = 2.5  # the rows of a random row's value, over those of a random value. Towns and products are more uneven
_FIRST_ROWS = 500  # settle for most columns that they have fractions, or many values


class Sketch(NamedTuple):
    """The smallest hashes of a column's values, and the rows of each."""

    hashes: Array
    counts: Array

    @classmethod
    def of(cls, hashes: Array, counts: Array) -> "Sketch":
        distinct, places = np.unique(hashes, return_inverse=True)
        return cls(distinct[:SKETCH_SIZE], np.bincount(places, counts)[:SKETCH_SIZE])

    def n_values(self) -> float:
        return len(self.hashes) if len(self.hashes) < SKETCH_SIZE else (SKETCH_SIZE - 1) * 2.0**64 / self.hashes[-1]


@dataclass(eq=False)
class ColumnProfile:
    """A summary of a column. Those of consecutive parts add up to that of the whole."""

    name: str
    kind: Kind
    #: Whether the user gave the kind.
    declared: bool
    n_rows: int
    #: The cells that are not missing. The facts below are about these.
    present: int
    #: The lowest and the highest number; NaN without any.
    extremes: tuple[Any, Any]
    at_high: int
    #: Whether no number has a fraction.
    whole: bool
    #: Whether each number is one more than the one before.
    counts_up: bool
    #: In a sum of profiles: an estimate once the sketch is full, and infinite if there are fractions.
    distinct: float
    sketch: "Sketch"
    #: Whether it is text with a digit in every label.
    coded: bool
    #: Whether its categories have an order.
    ordered: bool

    def __add__(self, later: "ColumnProfile") -> "ColumnProfile":
        parts = [part for part in (self, later) if part.present] or [self]
        first, last = parts[0], parts[-1]
        high = max(part.extremes[1] for part in parts)
        whole = self.whole and later.whole
        sketch = Sketch.of(*map(np.append, self.sketch, later.sketch))
        in_step = first is last or last.extremes[0] == first.extremes[1] + 1
        return ColumnProfile(
            self.name,
            first.kind if first.kind == last.kind else "categorical",
            self.declared,
            self.n_rows + later.n_rows,
            self.present + later.present,
            (min(part.extremes[0] for part in parts), high),
            sum(part.at_high for part in parts if part.extremes[1] == high),
            whole,
            in_step and first.counts_up and last.counts_up,
            sketch.n_values() if whole else math.inf,
            sketch,
            first.coded and last.coded,
            first.ordered and last.ordered,
        )

    @property
    def span(self) -> float:
        """How many different cells there is room for. NaN for numbers that are all missing."""
        if self.kind == "categorical":
            return self.distinct + (self.present < self.n_rows)
        return float(self.extremes[1] - self.extremes[0] + 1)

    def has_more_values_than(self, count: int) -> bool:
        return self.distinct > count

    def is_constant(self) -> bool:
        """Whether all cells are equal. A missing cell is one more value."""
        if self.kind == "categorical":
            return self.distinct <= 1 and self.span == 1
        low, high = self.extremes
        return bool(math.isnan(low) or (low == high and self.present == self.n_rows))

    def is_id(self) -> bool:
        """Whether this is a row counter, or differs on nearly every row and is text or a number named like an id."""
        if self.declared or self.kind == "date" or not 2 * self.span >= self.n_rows:
            return False
        present = self.present
        if 2 * present < self.n_rows or not self.whole:
            return False
        if present < _FEWEST_ROWS_FOR_ID:  # a few different values are no sign, unless the name says so too
            return bool(_ID_NAME.search(self.name)) and self.distinct == self.n_rows
        unnamed_key = self.name == "column_1" and self.extremes[0] >= 1000
        if self.kind == "categorical" or unnamed_key or _ID_NAME.search(self.name):
            return self.distinct >= _ID_SHARE * present
        if not present <= self.span <= _COUNTER_SPAN * present:
            return False
        if present * present / (2 * self.span) < _REPEATS_EXPECTED:
            return self.counts_up
        return self.distinct == present

    def is_key(self) -> bool:
        """Whether it names the owner of each row, such as a customer: many codes, with about as few rows each."""
        named = bool(_ID_NAME.search(self.name) or _KEY_NAME.search(self.name))
        if self.declared or not (self.kind == "categorical" or (_ID_NAME.search(self.name) and self.whole)):
            return False
        if self.ordered and not named:  # quantiles, too, are many and even
            return False
        most_rows = _ROWS_PER_NAMED_KEY if named else _ROWS_PER_KEY
        if self.distinct < _FEWEST_KEYS or not 1.5 <= self.present / self.distinct <= most_rows:
            return False
        counts = self.sketch.counts
        even = (counts**2).mean() <= _EVEN_KEYS * counts.mean() ** 2
        return bool(even and (named or self.distinct > _MOST_WORDS or self.coded))

    def is_discrete(self) -> bool:
        """Whether its values can make blocks as they are, with no bins."""
        if self.kind == "categorical":
            return not self.ordered or self.distinct <= MOST_WHOLE_VALUES
        return self.whole and (self.span <= MOST_WHOLE_VALUES or not self.has_more_values_than(MOST_WHOLE_VALUES))

    def reason_to_set_aside(self) -> str | None:
        """Why the column is of no use, if it is."""
        if self.is_constant():
            return "constant"
        return "id" if self.is_id() else None

    def task(self) -> str:
        """What it holds as a target: classes, or else numbers."""
        if self.kind == "categorical":
            return "classification"
        low = self.extremes[0]
        numbered = low in (0, 1) and self.span == self.distinct
        many = self.distinct > MOST_WHOLE_VALUES and not (
            numbered and _EVEN_CLASSES * self.at_high * self.distinct >= self.present
        )
        return "regression" if many or self.is_scattered() else "classification"

    def is_scattered(self) -> bool:
        """Whether it has too many fractions, or too few rows for each value, to hold classes."""
        thin = self.distinct > self.present / 2
        if self.kind == "numeric" and not self.whole and (self.distinct > _MOST_FRACTIONS or thin):
            return True
        return thin and self.distinct > _MOST_SCATTERED

    def problem_as_target(self) -> str | None:
        """Why the column cannot be the target; None if it can."""
        if self.distinct < 2:
            return f"The target {self.name!r} has only one class, so there is nothing to tell apart."
        if any(map(math.isinf, self.extremes)):
            return f"The target {self.name!r} holds an infinite value."
        if self.kind == "categorical" and not self.declared and self.is_scattered():
            return (
                f"The target {self.name!r} looks like an id: it has {self.distinct:,} values in {self.present:,} rows. "
                "Name another target, group its values into classes, or declare it categorical."
            )
        return None


class LazyProfile(ColumnProfile):
    """The profile of cells in memory. Each fact is worked out when a verdict first needs it, and most need few."""

    def __init__(
        self, name: str, kind: Kind, values: Array, labels: tuple[Any, ...], declared: bool, *, ordered: bool
    ) -> None:
        self.name, self.kind, self.declared, self.n_rows = name, kind, declared, len(values)
        self._values, self._labels, self.ordered = values, labels, ordered

    def summary(self) -> ColumnProfile:
        """All the facts, without the cells. A sum would not use the count of fractions, so that is left out."""
        facts = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "distinct"}
        return ColumnProfile(**facts, distinct=self.distinct if self.whole else math.inf)

    def _numbers(self, rows: int | None = None) -> Array:
        values = self._values[: 0 if self.kind == "categorical" else rows]
        return values[~np.isnan(values)] if values.dtype.kind == "f" else values

    def _distinct_numbers(self) -> Array:
        low, high = self.extremes
        if self._values.dtype.kind in "iu" and low >= 0 and high < 256:  # bytes are counted with no sort
            return np.flatnonzero(tallies(self._values.astype(np.uint8, copy=False), high + 1))
        return np.unique(self._numbers())

    @cached_property
    def present(self) -> int:  # type: ignore[override]
        gaps = self._values == len(self._labels) if self.kind == "categorical" else np.isnan(self._values)
        return self.n_rows - int(np.count_nonzero(gaps))

    @cached_property
    def extremes(self) -> tuple[Any, Any]:  # type: ignore[override]
        if self.kind == "categorical" or not self.n_rows:
            return math.nan, math.nan
        return np.fmin.reduce(self._values).item(), np.fmax.reduce(self._values).item()

    @cached_property
    def at_high(self) -> int:  # type: ignore[override]
        return int(np.count_nonzero(self._values == self.extremes[1]))

    @cached_property
    def whole(self) -> bool:  # type: ignore[override]
        if self._values.dtype.kind != "f":
            return True
        return all((part == np.trunc(part)).all() for part in map(self._numbers, (_FIRST_ROWS, None)))

    @cached_property
    def counts_up(self) -> bool:  # type: ignore[override]
        return self.span == self.present and bool((np.diff(self._numbers().astype(np.float64)) == 1).all())

    @cached_property
    def distinct(self) -> int:  # type: ignore[override]
        return len(self._labels if self.kind == "categorical" else self._distinct_numbers())

    @cached_property
    def sketch(self) -> Sketch:  # type: ignore[override]
        hashes = self.value_hashes()
        cells = self._values if self.kind == "categorical" else self._numbers()
        return Sketch.of(hashes, np.unique(cells, return_counts=True)[1][: len(hashes)])

    @cached_property
    def coded(self) -> bool:  # type: ignore[override]
        return self.kind == "categorical" and all(re.search(r"\d", str(label)) for label in self._labels)

    def value_hashes(self) -> Array:
        """A hash of each different label or whole number. None of a column with fractions."""
        if self.kind == "categorical" or not self.whole:
            return label_hashes(self._labels)
        return mixed(whole_codes(self._distinct_numbers()))

    def has_more_values_than(self, count: int) -> bool:
        return len(np.unique(self._numbers(_FIRST_ROWS))) > count or self.distinct > count
