"""The first pass over a large table: its classes, and the kind of each column."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from roughcut.cluster.parts import Part, Passes
from roughcut.errors import Notice, RoughcutError, counted
from roughcut.kernels.arrays import Array, Ints
from roughcut.table import convert
from roughcut.table.column import Column, Kind, named_like_id
from roughcut.table.sampling import class_quotas

_SKETCH = 4096  # the smallest hashes of a column's values, which tell how many there are to about 2%
_MOST_CLASSES = 10_000


def mixed(words: Array) -> Array:
    """SplitMix64's finalizer, in place: every bit of a uint64 affects every other."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
    return words


def whole_codes(values: Array) -> Array:
    """A uint64 for each whole number, whether a partition stores it as an integer or as a float."""
    if values.dtype.kind != "f":
        return values.astype(np.uint64)
    fits = abs(values) < 2.0**63
    return np.where(
        fits, np.where(fits, values, 0).astype(np.int64).view(np.uint64), values.astype(np.float64).view(np.uint64)
    )


def plain_label(label: Any) -> Any:
    """One form for a label that is 1 in one partition, and 1.0 in another that has gaps."""
    return int(label) if isinstance(label, float) and label.is_integer() else label


def label_hashes(labels: Sequence[Any]) -> Array:
    """A code for each label that is the same in every process."""
    digests = (hashlib.blake2b(str(plain_label(label)).encode(), digest_size=8).digest() for label in labels)
    return np.frombuffer(b"".join(digests), np.uint64)


@dataclass
class Profile:
    """What is known of a column. Those of partitions add up to the table's."""

    kind: Kind | None = None  # None while all cells are missing
    present: int = 0
    low: float = np.inf
    high: float = -np.inf
    at_high: int = 0
    #: Of the values; None once one is not a whole number.
    hashes: Array | None = None

    @classmethod
    def of(cls, column: Column) -> "Profile":
        values = column.values[~column.missing()]
        if not len(values):
            return cls(hashes=np.zeros(0, np.uint64))
        if column.categorical:
            return cls(column.kind, len(values), hashes=np.sort(label_hashes(column.labels))[:_SKETCH])
        low, high = column.extremes
        if not np.isfinite([low, high]).all():
            raise RoughcutError(
                f"Column {column.name!r} holds an infinite value. Make it missing, or ignore the column."
            )
        hashes = None
        if values.dtype.kind != "f" or not (values != values.round()).any():
            few = values.dtype.kind != "f" and high - low < 256
            distinct = (
                np.flatnonzero(np.bincount((values - low).astype(np.uint8))).astype(values.dtype) + low
                if few
                else np.unique(values)
            )
            hashes = np.sort(mixed(whole_codes(distinct)))[:_SKETCH]
        return cls(column.kind, len(values), low, high, int((values == high).sum()), hashes)

    def __add__(self, other: "Profile") -> "Profile":
        high, hashes = max(self.high, other.high), None
        if self.hashes is not None and other.hashes is not None:
            hashes = np.union1d(self.hashes, other.hashes)[:_SKETCH]
        kinds = {self.kind, other.kind} - {None}
        kind = "categorical" if len(kinds) > 1 else self.kind or other.kind
        at_high = sum(each.at_high for each in (self, other) if each.high == high)
        return Profile(kind, self.present + other.present, min(self.low, other.low), high, at_high, hashes)

    @property
    def distinct(self) -> float:
        """Exact while they are few. Infinite for a column with fractions."""
        if self.hashes is None:
            return np.inf
        return len(self.hashes) if len(self.hashes) < _SKETCH else (_SKETCH - 1) * 2.0**64 / float(self.hashes[-1])

    def reason_to_set_aside(self, name: str, n_rows: int, *, declared: bool) -> str | None:
        """As for a column in memory."""
        one_value = self.distinct == 1 if self.kind == "categorical" else self.low == self.high
        if not self.present or (one_value and self.present == n_rows):
            return "constant"
        scattered = (
            not declared and 2 * self.present >= max(n_rows, 20) and 0.9 * self.present <= self.distinct < np.inf
        )
        if not scattered or self.kind == "date":
            return None
        span, unique = (
            self.high - self.low + 1,
            self.distinct >= self.present * (1 if self.distinct < _SKETCH else 0.95),
        )
        counter = unique and (span == self.present or span <= min(3 * self.present, self.present**2 / 30))
        return "id" if self.kind == "categorical" or counter or named_like_id(name) else None


@dataclass
class Survey:
    """`counts` has the rows of each class, by partition."""

    classes: list[Any]
    counts: Ints
    profiles: dict[str, Profile]
    notices: list[Notice]

    @property
    def n_rows(self) -> int:
        return int(self.counts.sum())

    def class_numbers(self, target: Column) -> Ints:
        """The position in `classes` of each row's class."""
        places = {str(label): place for place, label in enumerate(self.classes)}
        return np.array([places[str(plain_label(label))] for label in target.labels], np.int64)[target.values]

    def stratified(self, passes: Passes, names: Sequence[str], most: int, seed: int) -> list[list[Column]]:
        """The class and `names` of at most about `most` random rows, with the classes as equal as can be."""
        rng, ends = np.random.default_rng(seed), self.counts.cumsum(axis=0)
        wanted = []
        for label, quota in enumerate(class_quotas(ends[-1], most)):
            turns = rng.choice(ends[-1, label], quota, replace=False)
            parts = ends[:, label].searchsorted(turns, "right")
            wanted.append((parts, turns - (ends - self.counts)[parts, label]))
        visited = np.unique(np.concatenate([parts for parts, _ in wanted])).tolist()
        return passes.results(names, partial(_drawn, Survey(self.classes, self.counts, {}, []), names, wanted), visited)


def _drawn(survey: Survey, names: Sequence[str], wanted: list[tuple[Ints, Ints]], part: Part) -> list[Column]:
    classes = survey.class_numbers(part.target)
    if not np.array_equal(np.bincount(classes, minlength=len(wanted)), survey.counts[part.number]):
        raise RoughcutError("The table changed between two passes. Store it first, so that each reading is the same.")
    picks = [
        np.flatnonzero(classes == label)[turns[parts == part.number]] for label, (parts, turns) in enumerate(wanted)
    ]
    rows = np.sort(np.concatenate(picks))
    return [part.target.take(rows), *(part.column(name).take(rows) for name in names)]


def as_kind(column: Column, kind: Kind | None) -> Column:
    """`column` in the kind that the whole table gives it."""
    return column if kind is None else (convert.as_categorical if kind == "categorical" else convert.as_numeric)(column)


def survey(
    passes: Passes, target: str, names: Sequence[str], categorical: Collection[str], numeric: Collection[str]
) -> Survey:
    """One pass."""
    kinds: dict[str, Kind | None] = {
        n: "categorical" if n in categorical else "numeric" if n in numeric else None for n in names
    }
    found = passes.results(names, partial(_look, kinds))
    labels = {str(label): label for counts, _, _ in found for label in counts}.values()  # 1 and "1" are one class
    classes = sorted(labels, key=None if len(set(map(type, labels))) == 1 else str)
    if len(classes) < 2:
        raise RoughcutError(f"The target {target!r} has {'only one class' if classes else 'no rows with a class'}.")
    spelt = [Counter({str(label): count for label, count in counts.items()}) for counts, _, _ in found]
    counts = np.array([[each[str(label)] for label in classes] for each in spelt], np.int64)
    scattered = len(classes) > min(_MOST_CLASSES, max(20, counts.sum() / 2))
    if target not in categorical and (scattered or sum(isinstance(label, float) for label in classes) > 10):
        raise RoughcutError(f"The target {target!r} looks continuous: it has {len(classes):,} values. Name another.")
    profiles = {name: reduce(Profile.__add__, (each[name] for _, _, each in found)) for name in names}
    classless = sum(count for _, count, _ in found)
    message = f"Dropped {counted(classless, 'row')} without a class in {target!r}."
    return Survey(classes, counts, profiles, [Notice("rows-without-class", message)] * bool(classless))


def _look(kinds: dict[str, Kind | None], part: Part) -> tuple[Counter[Any], int, dict[str, Profile]]:
    target = part.target
    if len(target.labels) > _MOST_CLASSES:
        raise RoughcutError(
            f"The target {target.name!r} looks continuous: it has over {_MOST_CLASSES:,} values. Name another."
        )
    counts = Counter(dict(zip(map(plain_label, target.labels), np.bincount(target.values).tolist(), strict=True)))
    return (
        counts,
        part.n_classless,
        {name: Profile.of(as_kind(part.column(name), kind)) for name, kind in kinds.items()},
    )
