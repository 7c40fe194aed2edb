"""Forward selection, then pruning."""

from dataclasses import dataclass

import numpy as np

from roughcut.errors import OutOfTime, RoughcutError, counted
from roughcut.scoring import CountsPairs, Model, Move, Outcome, Problem, Search, reaches
from roughcut.settings import check_choice, check_number


@dataclass(kw_only=True)
class Greedy(Search):
    """Add the best column until a rule says stop, then drop the columns that became needless.

    A tie goes to the first column.

    Parameters
    ----------
    stop : "full" or "gain"
        "full" stops within `tolerance` of the score of all columns. Where no column gains, it takes
        the one that leaves the fewest enemy pairs unresolved, and so crosses XOR-like plateaus.
        "gain", the papers' rule, stops at the first step that would gain at most `tolerance`.
    prune : bool or model
        Try the columns in the order chosen, and drop each that the score does not need. Given a
        model, that model's score decides.
    tolerance : float
        See `stop`.
    """

    stop: str = "full"
    prune: bool | Model = True
    tolerance: float = 0.0

    def _check(self, model: Model) -> None:
        check_choice("stop rule", self.stop, ("full", "gain"))
        check_number("tolerance", self.tolerance)
        if not isinstance(self.prune, bool | np.bool_ | Model):
            raise RoughcutError(f"prune must be True, False or a model, not {self.prune!r}.")

    def _run(self, problem: Problem) -> Outcome:
        path = Outcome(list(problem.keep), None, "time-limit")
        try:
            path.score = problem.scorer.score([])
            for size, column in enumerate(problem.keep, 1):
                path.score = None
                path.moves.append(Move("keep", column, problem.scorer.score(problem.keep[:size])))
                path.score = path.moves[-1].score
            stop_reason = self._grow(problem, path)
            if self.prune and stop_reason != "max-features":
                self._prune(problem, path)
            path.stop_reason = stop_reason
        except OutOfTime:
            pass
        return path

    def _grow(self, problem: Problem, path: Outcome) -> str:
        """Add columns to `path`, and return why that ended."""
        scorer, subset = problem.scorer, path.subset
        overruled = False
        while True:
            assert path.score is not None
            needed = len(subset) < problem.min_size
            candidates = problem.others(subset)
            if not candidates or (subset and self.stop == "full" and self._is_full(problem, path.score)):
                if not needed:
                    return "min-features" if overruled else "full-score"
                overruled = True
            if len(subset) == problem.max_size and self.stop == "full":
                return "max-features"
            scores = scorer.extensions(subset, candidates)
            best = float(scores.max())
            if self.stop == "gain" and reaches(path.score, best, self.tolerance, scorer.tie):
                if not needed:
                    path.gave_up_at = path.score
                    return "min-features" if overruled else "no-gain"
                overruled = True
            if len(subset) == problem.max_size:
                return "max-features"
            tied = np.flatnonzero(scores >= best - scorer.tie)
            if len(tied) > 1 and best <= path.score + scorer.tie and isinstance(scorer, CountsPairs):
                pairs = scorer.unresolved(subset, [candidates[index] for index in tied])
                tied = tied[pairs == pairs.min()]
            column, *ties = (candidates[index] for index in tied)
            subset.append(column)
            path.score = float(scores[tied[0]])
            path.moves.append(Move("add", column, path.score, tuple(ties)))
            problem.report(f"{counted(len(subset), 'column')}, score {path.score:.4f}")

    def _is_full(self, problem: Problem, score: float) -> bool:
        return bool(reaches(score, problem.full_score, self.tolerance, problem.scorer.tie))

    def _prune(self, problem: Problem, path: Outcome) -> None:
        if isinstance(self.prune, Model):
            judge, monotone = problem.scorer_for(self.prune), self.prune._monotone
            target, tolerance = judge.score(path.subset), 0.0
        else:
            assert path.score is not None
            judge, monotone = problem.scorer, problem.monotone
            full = self.stop == "full" and (monotone or self.tolerance > 0)
            target, tolerance = (problem.full_score, self.tolerance) if full else (path.score, 0.0)
        while True:
            size = len(path.subset)
            for column in [column for column in path.subset if column not in problem.keep]:
                if len(path.subset) <= max(problem.min_size, 1):
                    return
                problem.report(f"pruning {counted(len(path.subset), 'column')}")
                rest = [other for other in path.subset if other != column]
                if reaches(judge.score(rest), target, tolerance, judge.tie):
                    path.score = problem.scorer.score(rest)
                    path.subset = rest
                    path.moves.append(Move("remove", column, path.score))
            # Under a monotone model a column that was needed stays needed, so one pass is enough.
            if monotone or len(path.subset) == size:
                return
