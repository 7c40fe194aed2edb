"""A table of condition columns and one target."""

import copy
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from roughcut.errors import Notice, RoughcutError, counted, listed
from roughcut.kernels.arrays import Flags, Floats, Ints
from roughcut.runtime.pool import Pool
from roughcut.runtime.settings import check_count
from roughcut.table import convert, roles
from roughcut.table.base import (
    ColumnKeys,
    Sample,
    SamplingPlan,
    Survey,
    Table,
    declared_kinds,
    doubtful_positions,
    find_columns,
)
from roughcut.table.column import Column, as_matrix
from roughcut.table.ordering import given_orders, in_own_order, ordering
from roughcut.table.target import Target
from roughcut.table.view import View

_LIKELY_NAMES = ("class", "label", "target")
_MOST_LIKELY_CLASSES = 30
_ENDS = 100  # columns at either end of a table, where a class column would be


class DecisionTable(Table):
    """Rows, the columns to select from, and the target of each row.

    Parameters
    ----------
    X : array, sparse matrix, or pandas, Polars or Arrow table, of shape (n_rows, n_columns)
        Numbers, dates and ordered categoricals are ordered; text, booleans and other categories
        are not. Any cell may be missing. The columns of an array are named ``x0``, ``x1`` and so on.
    y : array or series of shape (n_rows,), or str
        The class or number of each row, or the name of the column of `X` that holds it. Rows
        without one are dropped, with a warning in each result.
    task : "classification" or "regression", optional
        By default, fractions and whole numbers of over 32 values are a regression, unless they number classes.
    weights : array or series of shape (n_rows,), or str, optional
        How much each row counts; only their ratios matter. Rows of weight 0 are left out.
    groups : array or series of shape (n_rows,), or str, optional
        Whose each row is. Rows of one group never vouch for each other.
    time : array or series of shape (n_rows,), or str, optional
        When each row happened, as numbers or dates. The folds of `validate` and `compare` then run forward in
        time. A column that is named as `weights`, `groups` or `time` is never a candidate.
    categorical, numeric : list of names or positions
        Columns whose kind is given rather than inferred; ``categorical="all"`` gives all of them.
        These are never taken for ids. An ordered categorical that is named here loses its order.
    ordered : dict, optional
        By name or position, the levels of a column from the lowest to the highest. It is then an ordered categorical.
    ignore : list of names or positions
        Columns that keep their position but are never selected, whatever they hold.
    max_cells : int
        The largest sparse matrix that is made dense.
    n_jobs : int, optional
        The threads that copy a large array. By default, all cores.

    Attributes
    ----------
    names, kinds : tuple of str
        Of each column. A kind is "numeric", "categorical" or "date".
    target : str
        The name of the target column.
    task : str
    classes : tuple
        The class labels, sorted. Empty for a regression.
    y : ndarray of shape (n_rows,)
        The position in `classes` of each row's class, or its number.
    weights, groups : ndarray of shape (n_rows,) or None
        The weights, scaled to a mean of 1 and None if all are equal; the groups, numbered from 0.
    X : ndarray of shape (n_rows, n_columns)
        The cells as floats: categories by number, ordered ones by rank, dates in seconds, NaN where missing.
    n_rows, n_columns : int
    warnings : list
        What was noticed in making the table. Each result repeats them.

    Examples
    --------
    >>> DecisionTable([[1.5, "red"], [2.5, "red"], [None, "blue"]], ["no", "no", "yes"])
    DecisionTable(3 rows, 2 columns, 2 classes in 'class')
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        task: str | None = None,
        weights: Any = None,
        groups: Any = None,
        time: Any = None,
        categorical: ColumnKeys | Literal["all"] = None,
        numeric: ColumnKeys = None,
        ordered: Mapping[Any, Sequence[Any]] | None = None,
        ignore: ColumnKeys = None,
        max_cells: int = convert.MAX_CELLS,
        n_jobs: int | None = None,
    ) -> None:
        if y is None:
            raise RoughcutError("A decision table requires y to be passed, but the target y is None.")
        with Pool(n_jobs) as pool:
            names, loaders = convert.column_loaders(X, check_count("max_cells", max_cells), pool)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise RoughcutError(f"Column names must differ, but {listed(repeated)} is repeated.")
        kinds = declared_kinds(names, categorical, numeric, y if isinstance(y, str) else None)
        orders = given_orders(ordered, names)
        for name in orders:
            if kinds.pop(name, None) == "numeric":
                raise RoughcutError(f"Column {name!r} is named as both ordered and numeric.")
        loaders = [ordering(load, orders.get(name)) for name, load in zip(names, loaders, strict=True)]
        ignored = set(find_columns(ignore, names))
        ignored |= set(find_columns([role for role in (weights, groups, time) if isinstance(role, str)], names))
        target_at = find_columns(y, names)[0] if isinstance(y, str) else None
        if target_at in ignored:
            raise RoughcutError(
                f"Column {y!r} is the target, so it cannot be ignored, or hold weights, groups or time."
            )

        def given(role: Any, name: str) -> Column:
            return loaders[names.index(role)]() if isinstance(role, str) else convert.one_column(role, name)

        target = given(y, "class")

        def read(position: int) -> Column:
            try:
                return _finite(in_own_order(convert.as_kind(loaders[position](), kinds.get(names[position]))))
            except RoughcutError:
                if position not in ignored:
                    raise
                return Column(names[position], "categorical", np.zeros(len(target.values), np.uint8))

        columns = [read(position) for position in range(len(names)) if position != target_at]
        self.ignored = frozenset(names[position] for position in ignored)
        doubted = [] if isinstance(X, convert.Loaders) else [c for c in columns if c.name not in self.ignored]
        self.warnings = [notice for column in doubted for notice in _doubts(column)]
        self.warnings += doubtful_positions(names, categorical=categorical, numeric=numeric, ignore=ignore)
        self.warnings += roles.out_of_order(X, y=y, weights=weights, groups=groups, time=time)
        if not columns:
            raise RoughcutError("The table has no column to select from, besides the class.")
        if task is None and target_at is not None and kinds.get(y) == "categorical":
            task = "classification"
        decision, kept, notices = roles.make_target(
            len(columns[0].values),
            target,
            task,
            None if weights is None else given(weights, "weights"),
            None if groups is None else given(groups, "groups"),
            None if time is None else given(time, "time"),
            lambda: _better_target(columns, self.ignored),
        )
        self.warnings += notices
        #: Why the task is what it is, if the user did not give it.
        self.task_reason = None if task else roles.task_reason(decision)
        #: Where each row was in the input, if some were dropped.
        self.source_rows: Ints | None = kept
        self._hold(columns if kept is None else [column.take(kept) for column in columns], decision)

    def _hold(self, columns: Sequence[Column], decision: Target) -> None:
        self.columns, self.decision = tuple(columns), decision
        self.names = tuple(column.name for column in columns)
        self.kinds = tuple(column.kind for column in columns)
        self.target, self.task, self.classes, self.y = decision.name, decision.task, decision.classes, decision.y
        self.weights, self.groups, self.needs = decision.weights, decision.groups, decision.needs
        self.n_rows, self.n_columns = len(self.y), len(columns)

    @cached_property
    def X(self) -> Floats:
        return as_matrix(self.columns)

    def __repr__(self) -> str:
        return f"DecisionTable({counted(self.n_rows, 'row')}, {counted(self.n_columns, 'column')}, {self.decision})"

    def take(self, rows: Ints | Flags) -> "DecisionTable":
        """A table of its own with some of the rows, given by position or as a mask."""
        part = copy.copy(self)
        part.warnings, part.source_rows = [], None
        vars(part).pop("X", None)
        decision = self.decision.take(rows)
        if problem := decision.column.profile.problem_as_target():
            raise RoughcutError(problem)
        DecisionTable._hold(part, [column.take(rows) for column in self.columns], decision)
        return part

    def better_target(self) -> str:
        """A sentence, after a space, on the column that looks most like a class. Empty if none does."""
        return _better_target(self.columns, self.ignored)

    def view(self, positions: Iterable[int] | None = None) -> View:
        return View(self, range(self.n_columns) if positions is None else positions)

    def suits_blocks(self, ignore: ColumnKeys = None) -> bool:
        left_out = self.left_out(ignore)
        profiles = (column.profile for position, column in enumerate(self.columns) if position not in left_out)
        return all(profile.is_discrete() or profile.reason_to_set_aside() for profile in profiles)

    def survey(self, ignore: ColumnKeys, plan: SamplingPlan, cluster: Any, pool: Pool) -> Survey:
        profiles = {position: column.profile for position, column in enumerate(self.columns)}
        return Survey(
            self.n_rows, profiles, self.warnings, lambda usable, _: Sample(self.view(usable)), self.task_reason
        )


def _better_target(columns: Sequence[Column], ignored: frozenset[str]) -> str:
    columns = [column for column in columns if column.name not in ignored]
    ends = [*columns[:_ENDS], *columns[_ENDS:][-_ENDS:]]
    few = [
        column
        for column in ends
        if 2 <= column.profile.distinct <= min(_MOST_LIKELY_CLASSES, len(column.values) / 2)
        and column.profile.whole
        and not column.missing().any()
    ]
    if not few:
        return ""
    best = min(few, key=lambda c: (c.name.lower() not in _LIKELY_NAMES, c not in ends[:2], not c.categorical))
    flag = f"--target {shlex.quote(best.name)}"
    return f" Column {best.name!r} has {best.profile.distinct} values, and could be the class ({flag})."


def _finite(column: Column) -> Column:
    if column.values.dtype.kind == "f" and np.isinf(column.values).any():
        raise RoughcutError(
            f"Column {column.name!r} holds an infinite value in row {np.argmax(np.isinf(column.values)) + 1}. "
            "Correct it, make it missing, or ignore the column."
        )
    return column


def _doubts(column: Column) -> list[Notice]:
    """A warning if a text column seems to have been meant as numbers."""
    if not column.categorical or column.declared or len(column.labels) <= 10:
        return []
    sample = column.labels[:: max(1, len(column.labels) // 200)]
    words = [label for label in sample if convert.number_or_none(label) is None]
    if len(words) > 0.2 * len(sample) or not any(isinstance(label, str) for label in column.labels):
        return []
    cause = f"mostly numbers, but also {words[0]!r}" if words else "numbers written as text"
    message = (
        f"Column {column.name!r} holds {cause}, and is treated as categorical. "
        "Convert it to numbers if it is meant so, or else name it in categorical."
    )
    return [Notice("numbers-as-text", message)]
