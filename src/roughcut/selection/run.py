"""`select` and `score`: what happens before and after a search, under every method."""

import contextlib
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from roughcut.errors import Notice, OutOfTime, RoughcutError, RoughcutWarning
from roughcut.kernels.pool import Pool
from roughcut.scoring import Model, Move, Outcome, Problem, Search, reaches
from roughcut.selection import catalog
from roughcut.selection.explain import explain
from roughcut.selection.result import Selection, Step
from roughcut.selection.scope import Controls, Scope, check_table, scope_of, seed_of
from roughcut.settings import describe
from roughcut.table.decision_table import ColumnKeys, DecisionTable

_GRACE = 0.3  # seconds past a time limit in which the scores of the answer may still be worked out
_LOW_DEPENDENCY = 0.05


@dataclass(frozen=True)
class Watcher:
    """Is told how a search is going: in a line of text, and by the share of a batch that is done."""

    status: Callable[[str], None] = lambda _: None
    share: Callable[[float], None] | None = None


def select(
    table: DecisionTable,
    *,
    method: str | None = None,
    model: Model | None = None,
    search: Search | None = None,
    keep: ColumnKeys = None,
    ignore: ColumnKeys = None,
    set_aside: bool = True,
    min_features: int | None = None,
    max_features: int | None = None,
    time_limit: float | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> Selection:
    """Find a few columns that decide the class.

    Parameters
    ----------
    table : DecisionTable
    method : str, optional
        A named model and search. With no method, model or search, it is "auto".
    model, search : optional
        Each replaces its half of the method. A model alone gets its own default search.
    keep, ignore : list of names or positions
        Columns that must be, and that must not be, in the result.
    set_aside : bool
        Leave out constant columns and ids.
    min_features, max_features : int, optional
        Limits on the size of the result. They win over the search's stopping rule.
    time_limit : float, optional
        Seconds after which the best so far is returned, with `stop_reason` "time-limit".
    n_jobs : int, optional
        Threads; by default all cores. The result does not depend on it.
    random_state : int or None
        The seed. None draws one, which the result records.

    Returns
    -------
    Selection
        Its `warnings` are also issued as `RoughcutWarning`.

    Examples
    --------
    >>> table = DecisionTable([[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 1]], ["a", "b", "a", "b"])
    >>> select(table, method="quickreduct").selected
    ['x1']
    """
    controls = Controls(
        keep=keep,
        ignore=ignore,
        set_aside=set_aside,
        min_features=min_features,
        max_features=max_features,
        time_limit=time_limit,
        n_jobs=n_jobs,
        random_state=random_state,
    )
    selection = run(table, method, model, search, controls)
    issue(selection.warnings)
    return selection


def score(
    table: DecisionTable,
    columns: ColumnKeys,
    *,
    model: Model | None = None,
    n_jobs: int | None = None,
    random_state: int | None = 0,
) -> float:
    """The score of some columns, given by name or position, under a model.

    The default model is `Pawlak()` if every column is discrete, else `Neighborhood()`.

    Examples
    --------
    >>> table = DecisionTable([[0, 0], [0, 1], [1, 0], [1, 1]], ["a", "b", "b", "b"])
    >>> score(table, ["x0"])
    0.5
    """
    with Pool(n_jobs) as pool:
        view, subset, model = subset_in_view(table, columns, model)
        return model._bind(view, pool, seed_of(random_state)).score(subset)


def subset_in_view(
    table: DecisionTable, columns: ColumnKeys, model: Model | None
) -> tuple[DecisionTable, list[int], Model]:
    """The columns that `select` would use, with `columns` among them; where those are; the model."""
    check_table(table)
    catalog.check_model(model)
    positions = table._find(columns)
    usable = any(not (c.is_constant() or c.is_id() or c.name in table._ignored) for c in table._columns)
    scope = scope_of(table, Controls(keep=positions, set_aside=usable))
    return scope.table, scope.keep, model or catalog.classical_model(table)


def issue(notices: list[Notice]) -> None:
    """Pass warnings to Python, as coming from the caller of a public function."""
    for notice in notices:
        warnings.warn(notice.message, RoughcutWarning, stacklevel=3)


def run(
    table: DecisionTable,
    method: str | None,
    model: Model | None,
    search: Search | None,
    controls: Controls,
    watcher: Watcher | None = None,
) -> Selection:
    """`select`, without issuing its warnings."""
    watcher = watcher or Watcher()
    with Pool(controls.n_jobs, controls.seconds(), watcher.share) as pool:
        scope = scope_of(table, controls)
        model, search = catalog.resolve(scope.table, method, model, search)
        if search._needs_monotone and not model._monotone:
            raise RoughcutError(
                f"{type(search).__name__} needs a monotone model, and under this {type(model).__name__} "
                "adding a column can lower the score. Use another model, or another search."
            )
        search._check(model)
        seed = seed_of(controls.random_state)
        problem, outcome = None, Outcome(list(scope.keep), None, "time-limit")
        with contextlib.suppress(OutOfTime):
            scorer = model._bind(scope.table, pool, seed)
            limits = scope.keep, scope.min_size, scope.max_size
            problem = Problem(scope.table, scorer, model._monotone, *limits, seed, pool, watcher.status)
            outcome = search._run(problem) if _has_signal(problem) else _keep_all(problem)
        _fill(outcome, scope)
        pool.allow(max(pool.seconds_left(), 0) + _GRACE)
        full_score = None
        with contextlib.suppress(OutOfTime):
            if problem is not None:
                outcome.score = problem.scorer.score(outcome.subset) if outcome.score is None else outcome.score
                full_score = problem.full_score
    notices = [*table._notices, *outcome.notices, *_judge(problem, outcome, full_score)]
    names = scope.table.names
    return Selection(
        selected=[names[column] for column in outcome.subset],
        indices=[scope.table._positions[column] for column in outcome.subset],
        score=_finite(outcome.score),
        full_score=full_score,
        stop_reason=outcome.stop_reason,
        optimal=outcome.optimal,
        size_lower_bound=outcome.size_lower_bound,
        steps=[Step(move.action, names[move.column], move.score) for move in outcome.moves],
        warnings=notices,
        model=describe(model) | (problem.scorer.settled if problem else {}),
        search=describe(search),
        seed=seed,
        target=table.target,
        _n_columns=table.n_columns,
        _aside={table.names[position]: scope.aside[position] for position in sorted(scope.aside)},
        _explanation=explain(table, scope, outcome),
    )


def _finite(value: Any) -> float | None:
    return value if value is not None and math.isfinite(value) else None


def _has_signal(problem: Problem) -> bool:
    """Whether all columns score higher than none. One column that does settles it cheaply."""
    if not problem.monotone:
        return True
    scorer = problem.scorer
    floor = scorer.score([]) + scorer.tie
    return scorer.extensions([], problem.others([])).max() > floor or problem.full_score > floor


def _keep_all(problem: Problem) -> Outcome:
    subset = [*problem.keep, *problem.others(problem.keep)][: problem.max_size]
    return Outcome(subset, None, "no-signal")


def _fill(outcome: Outcome, scope: Scope) -> None:
    """Meet min_features when time ran out first."""
    inside = set(outcome.subset)
    spare = [column for column in range(scope.table.n_columns) if column not in inside]
    for column in spare[: max(0, scope.min_size - len(inside))]:
        outcome.subset.append(column)
        outcome.moves.append(Move("add", column, None))
        outcome.score = None


def _judge(problem: Problem | None, outcome: Outcome, full_score: float | None) -> list[Notice]:
    """The warnings about an outcome. Where a search gave up at the full score, correct its reason."""
    notices = []
    if problem is not None:
        notices += problem.scorer.notices
        remedy = problem.scorer.remedy
        if outcome.stop_reason == "no-signal":
            kept = "all are kept" if len(outcome.subset) == problem.table.n_columns else "the first are kept"
            message = f"All columns together score no higher than none, so no search ran and {kept}."
            notices.append(Notice("no-signal", f"{message} {remedy or 'Try another model.'}"))
        elif remedy and full_score is not None and full_score < _LOW_DEPENDENCY:
            message = f"All columns together score only {full_score:.4f}, so the choice rests on few rows."
            notices.append(Notice("low-dependency", f"{message} {remedy}"))
        if outcome.gave_up_at is not None and full_score is not None:
            tie = problem.scorer.tie
            if reaches(outcome.gave_up_at, full_score, 0.0, tie):
                if outcome.stop_reason == "no-gain":
                    outcome.stop_reason = "full-score"
            else:
                message = (
                    f"The search stopped at a score of {outcome.gave_up_at:.6g}, below the {full_score:.6g} of all "
                    "columns, because no single column gained enough. Greedy() goes on: pass search=Greedy(), "
                    "or --search greedy."
                )
                notices.append(Notice("stopped-short", message))
    if outcome.stop_reason == "time-limit":
        notices.append(Notice("time-limit", "The time limit ended the search. This is the best found so far."))
    if not outcome.subset:
        notices.append(Notice("nothing-selected", "No column was selected."))
    return notices
