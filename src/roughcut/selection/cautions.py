"""The warnings that an outcome deserves, whichever method found it."""

import contextlib

import numpy as np

from roughcut.errors import Notice, OutOfTime, counted
from roughcut.scoring import KnowsNoise, Outcome, Problem, Scorer, reaches
from roughcut.selection.result import Stability
from roughcut.table.evidence import decides_class
from roughcut.table.sampling import without_copies

_LOW_DEPENDENCY = 0.05


def about(problem: Problem | None, outcome: Outcome, full_score: float | None) -> list[Notice]:
    """The warnings about an outcome. Where a search gave up at the full score, correct its reason."""
    notices = list(outcome.notices)
    if problem is not None:
        notices += [*problem.scorer.notices, *_signal(problem, outcome, full_score)]
        notices += _shortfall(problem, outcome, full_score)
        with contextlib.suppress(OutOfTime):
            notices += _chance(problem, outcome)
            notices += _leaks(problem, outcome) + _twins(problem, outcome)
    if outcome.stop_reason == "time-limit":
        notices.append(Notice("time-limit", "The time limit ended the search. This is the best found so far."))
    if not outcome.subset:
        notices.append(Notice("nothing-selected", "No column was selected."))
    return notices


def about_stability(stability: Stability, wanted: int) -> list[Notice]:
    """A warning if the time limit left subsamples out."""
    if stability.subsamples == wanted:
        return []
    done = counted(stability.subsamples, "subsample")
    return [Notice("stability-cut-short", f"The time limit left time for {done}, of the {wanted} asked for.")]


def about_reducts(scorer: Scorer) -> list[Notice]:
    """A warning if all columns score next to nothing, so that reducts preserve next to nothing."""
    full_score = scorer.score(range(scorer.n_columns))
    if reaches(scorer.score([]), full_score, 0.0, scorer.tie):
        message = "All columns together score no higher than none, so the only reduct is empty."
        return [Notice("no-signal", f"{message} {scorer.remedy or 'Try another model.'}")]
    return low_dependency(scorer.remedy, full_score)


def _signal(problem: Problem, outcome: Outcome, full_score: float | None) -> list[Notice]:
    remedy = problem.scorer.remedy
    if outcome.stop_reason == "no-signal":
        kept = "all are kept" if len(outcome.subset) == problem.table.n_columns else "the first are kept"
        message = f"All columns together score no higher than none, so no search ran and {kept}."
        return [Notice("no-signal", f"{message} {remedy or 'Try another model.'}")]
    return low_dependency(remedy, full_score)


def low_dependency(remedy: str | None, full_score: float | None) -> list[Notice]:
    """A warning if all columns score next to nothing under a dependency."""
    if remedy and full_score is not None and full_score < _LOW_DEPENDENCY:
        message = f"All columns together score only {full_score:.4f}, so the choice rests on few rows."
        return [Notice("low-dependency", f"{message} {remedy}")]
    return []


def _shortfall(problem: Problem, outcome: Outcome, full_score: float | None) -> list[Notice]:
    if outcome.stopped is None or full_score is None:
        return []
    score, cause = outcome.stopped
    if reaches(score, full_score, 0.0, problem.scorer.tie):
        if outcome.stop_reason == "no-gain":
            outcome.stop_reason = "full-score"
        return []
    message = (
        f"The search stopped at a score of {score:.6g}, below the {full_score:.6g} of all columns, because "
        f"{cause}. Greedy() goes on: pass search=Greedy(), or --search greedy."
    )
    return [Notice("stopped-short", message)]


def _chance(problem: Problem, outcome: Outcome) -> list[Notice]:
    scorer = problem.scorer
    if not isinstance(scorer, KnowsNoise) or outcome.stop_reason == "time-limit":
        return []
    if scorer.beats_chance(outcome.subset):
        return []
    message = (
        "Nothing beats chance: the best columns found score no higher than a search of as many noise columns "
        "would. Do not rely on this selection. Check the target, or bring more rows or other columns."
    )
    return [Notice("no-better-than-chance", message)]


def _leaks(problem: Problem, outcome: Outcome) -> list[Notice]:
    """A column that decides the class alone leaves the others nothing to add, so it is among the first."""
    table = problem.table
    suspects = outcome.subset[: len(problem.keep) + 5]
    found = problem.pool.map(lambda column: decides_class(table._columns[column], table.y), suspects, 0)
    return [
        Notice(
            "likely-leak",
            f"Column {table.names[column]!r} alone decides the class. If it was recorded after the class was "
            "known, or derived from it, ignore it.",
        )
        for column, decides in zip(suspects, found, strict=True)
        if decides
    ]


def _twins(problem: Problem, outcome: Outcome) -> list[Notice]:
    """Copies are merged only if they agree on every column. Those that agree on the selected ones still vouch."""
    table, scorer = problem.table, problem.scorer
    if not isinstance(scorer, KnowsNoise):
        return []
    rows = slice(None, None, 1 + table.n_rows // 20_000)
    columns = [table._columns[column] for column in outcome.subset]
    cells = [c.values[rows] for c in columns if not c.categorical and len(np.unique(c.values[rows])) > 32]
    if len(cells) < 2:
        return []
    distinct = len(without_copies(np.nan_to_num(np.array(cells, float), nan=np.inf), table.y[rows]))
    if distinct > 0.7 * min(len(cells[0]), scorer.rows_used or table.n_rows):
        return []
    message = (
        "Many rows repeat another row on the selected continuous columns, as repeated measurements or a join would. "
        "They vouch for each other, so the score is too high and noise may be selected. Keep one row of each."
    )
    return [Notice("repeated-rows", message)]
