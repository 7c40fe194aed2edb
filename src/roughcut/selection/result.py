"""What a selection holds, and its JSON form."""

import dataclasses
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from roughcut.errors import Notice
from roughcut.selection import display

FORMAT = 1


@dataclass(frozen=True)
class Step:
    """One change to the subset ("keep", "add" or "remove"), and the score after it."""

    action: str
    column: str
    score: float | None


@dataclass(frozen=True)
class ColumnReport:
    """What became of a column, and why."""

    name: str
    kind: str
    kept: bool
    reason: str


@dataclass(frozen=True)
class Explanation:
    """The part of a selection that is worked out when it is first asked for."""

    columns: list[ColumnReport]


@dataclass(kw_only=True, eq=False, repr=False)
class Selection:
    """The result of `select`. It prints as a table, also in a notebook.

    Attributes
    ----------
    selected : list of str
        The names of the chosen columns, in the order chosen.
    indices : list of int
        Their positions in X, in the same order.
    score, full_score : float
        The model's score of `selected`, and of all usable columns. None only if the time limit
        left no time to work it out.
    stop_reason : str
        Why the search ended.
    optimal : bool
        True only if it is proved that no better subset exists.
    size_lower_bound : int or None
        A proved bound on the size of the smallest subset, if the search gives one.
    steps : list
        Each has `action`, `column` and `score`.
    columns : list
        For every column of X its `name`, `kind`, `kept` and `reason`.
    warnings : list
        Each has a `code` and a `message`.
    model, search : dict
        The name and the settings of each.
    seed : int
        The seed that repeats this result.
    target : str
        The name of the class column.
    """

    selected: list[str]
    indices: list[int]
    score: float | None
    full_score: float | None
    stop_reason: str
    optimal: bool
    size_lower_bound: int | None
    steps: list[Step]
    warnings: list[Notice]
    model: dict[str, Any]
    search: dict[str, Any]
    seed: int
    target: str
    _n_columns: int
    _aside: dict[str, str]
    _explanation: Explanation | Callable[[], Explanation] = field(repr=False)

    @property
    def columns(self) -> list[ColumnReport]:
        return self._explain().columns

    def to_json(self) -> str:
        """The document that ``roughcut select --json`` prints."""
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        document = {"format": FORMAT, **public, **vars(self._explain())}
        return json.dumps(document, indent=2, ensure_ascii=False, allow_nan=False, default=dataclasses.asdict)

    def _explain(self) -> Explanation:
        if callable(self._explanation):
            self._explanation = self._explanation()
        return self._explanation

    def __getstate__(self) -> dict[str, Any]:
        self._explain()  # a pickle holds the answers, not the user's rows
        return dict(vars(self))

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)
