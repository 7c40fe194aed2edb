"""From the target, weights, groups and time as the user gave them to a `Target`."""

from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from roughcut.errors import Notice, RoughcutError, first_line
from roughcut.kernels.arrays import Flags, Ints
from roughcut.runtime.settings import check_choice
from roughcut.table.column import Column
from roughcut.table.convert import as_categorical, as_numeric, number_or_none
from roughcut.table.profile import ColumnProfile
from roughcut.table.target import TARGETS, Target, classless_notice

NO_WEIGHT = "All weights are zero, so no row is left."
OTHER_TASK = "If it holds classes, pass task='classification' (--task classification)."


def make_target(
    n_rows: int,
    column: Column,
    task: str | None,
    weights: Column | None,
    groups: Column | None,
    time: Column | None,
    hint: Callable[[], str],
) -> tuple[Target, Ints | None, list[Notice]]:
    """The target of the rows that have one and a weight; those rows, unless they are all; and warnings.

    `hint` ends the message about a column that cannot be the target.
    """
    for role, each in (("y", column), ("weights", weights), ("groups", groups), ("time", time)):
        if each is not None and len(each.values) != n_rows:
            raise RoughcutError(f"X has {n_rows:,} rows, but {role} has {len(each.values):,}.")
    if not n_rows:
        raise RoughcutError("The table has no rows.")
    wanted = ~column.missing()
    if not wanted.any():
        raise RoughcutError(f"No row has a class: the target {column.name!r} is missing everywhere.")
    notices = classless_notice(n_rows - int(wanted.sum()), column.name)
    weights, groups = weights and as_numeric(weights), groups and as_categorical(groups)
    wanted = weighed_rows(wanted, weights, groups)
    if not wanted.any():
        raise RoughcutError(NO_WEIGHT)
    if time is not None:
        time = _in_order(time)
        _refuse(time, wanted & time.missing(), "a time")
    rows = None if wanted.all() else np.flatnonzero(wanted)
    if rows is not None:
        column = column.take(rows)
        weights, groups, time = (role and role.take(rows) for role in (weights, groups, time))
    if task is not None:
        column = as_numeric(column) if check_choice("task", task, TARGETS) == "regression" else as_categorical(column)
    if problem := column.profile.problem_as_target():
        raise RoughcutError(problem + hint())
    target = TARGETS[task or column.profile.task()](column, weights, groups, time)
    return target, rows, notices + (inferred_notice(column.profile) if task is None else [])


def weighed_rows(wanted: Flags, weights: Column | None, groups: Column | None) -> Flags:
    """Those of the `wanted` rows that weigh anything. Each must have a weight, and those that stay a group."""
    if weights is not None:
        _refuse(weights, wanted & ~(np.isfinite(weights.values) & (weights.values >= 0)), "a weight of 0 or more")
        wanted = wanted & (weights.values > 0)
    if groups is not None:
        _refuse(groups, wanted & groups.missing(), "a group")
    return wanted


def inferred_notice(target: ColumnProfile) -> list[Notice]:
    """A warning if a target without a given task is taken as a regression, but might hold classes."""
    if target.kind != "numeric" or not target.whole or target.task() != "regression":
        return []
    message = f"The target {target.name!r} holds {target.distinct:,.0f} different whole numbers"
    return [Notice("task-inferred", f"{message}, and is taken as a regression. {OTHER_TASK}")]


def out_of_order(X: Any, **series: Any) -> list[Notice]:
    """A warning for each pandas series that has the index of `X` in another order."""
    notices = []
    for role, each in series.items():
        indexed = nw.dependencies.is_pandas_dataframe(X) and nw.dependencies.is_pandas_index(getattr(each, "index", 0))
        if indexed and not X.index.equals(each.index) and {*X.index} == {*each.index}:
            message = (
                f"X and {role} have the same index in different orders, but rows are paired by position. "
                f"To pair them by index, pass {role}.loc[X.index]."
            )
            notices.append(Notice("index-order", message))
    return notices


def task_reason(target: Target) -> str:
    """Why a task was inferred."""
    what = "classes" if target.classes else "different numbers"
    return f"the target {target.name!r} holds {target.column.profile.distinct:,} {what}"


def _in_order(time: Column) -> Column:
    """Times as numbers. Of text, only numbers and ISO dates have one plain order."""
    if not time.categorical or all(number_or_none(label) is not None for label in time.labels):
        return as_numeric(time)
    try:
        moments = np.array([*time.labels, None], "datetime64[us]")
    except ValueError as error:
        raise RoughcutError(
            f"The time {time.name!r} must hold numbers or dates ({first_line(error)}). Write dates as 2024-03-31."
        ) from None
    return Column(time.name, "date", ((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))[time.values])


def _refuse(column: Column, bad: np.ndarray, what: str) -> None:
    if bad.any():
        raise RoughcutError(f"Every row needs {what}, but row {np.argmax(bad) + 1} of {column.name!r} has none.")
