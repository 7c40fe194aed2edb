"""Forward selection, then pruning."""

from dataclasses import dataclass

import numpy as np

from roughcut.errors import RoughcutError
from roughcut.runtime.settings import check_choice
from roughcut.seam import Model, Move, Outcome, Problem, Stopped
from roughcut.seam.capabilities import BoundsExtensions, CountsPairs, ScreensResiduals
from roughcut.searches.benefit_of_doubt import BenefitOfDoubt
from roughcut.searches.forward import Forward, take
from roughcut.searches.one_standard_error import OneStandardError
from roughcut.searches.plateau import Plateau


@dataclass(kw_only=True)
class Greedy(Forward):
    """Add the best column until a rule says stop, then drop the columns that became needless.

    A tie goes to the first column.

    Parameters
    ----------
    stop : "full", "gain", "one-se" or "auto"
        "full" stops within `tolerance` of the score of all columns. Where no column gains, it takes
        the one that leaves the fewest enemy pairs unresolved, and so crosses XOR-like plateaus.
        "gain", the papers' rule, stops at the first step that would gain at most `tolerance`.
        "one-se" goes on until the score stops rising, then returns to the shortest subset within a
        standard error (and `tolerance`) of the best. It needs a model that estimates its errors.
        "auto", the default method's rule, needs that too. It errs towards keeping a column: under `Granules`
        it stops where more columns add next to nothing, and under `Membership` it keeps those in doubt.
    prune : bool or model
        Try the columns in the order chosen, and drop each that the score does not need. Given a
        model, that model's score decides.
    tolerance : float
        See `stop`.

    References
    ----------
    A. Chouchoulas and Q. Shen (2001). Rough set-aided keyword reduction for text categorization.

    Examples
    --------
    >>> import roughcut as rc
    >>> table = rc.DecisionTable([[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 1]], ["a", "b", "a", "b"])
    >>> rc.select(table, model=rc.Pawlak(), search=Greedy()).selected
    ['x1']
    """

    stop: str = "full"
    prune: bool | Model = True
    tolerance: float = 0.0

    def check(self, model: Model) -> None:
        super().check(model)
        check_choice("stop rule", self.stop, ("full", "gain", "one-se", "auto"))
        if self.stop in ("one-se", "auto") and not model.estimates_errors:
            raise RoughcutError(
                f"stop={self.stop!r} needs the standard error of a score, which {type(model).__name__} does not "
                "estimate. Use the model Granules or Membership, or stop='full' or 'gain'."
            )

    def run(self, problem: Problem) -> Outcome:
        if self.stop == "one-se":
            return OneStandardError(prune=self.prune, tolerance=self.tolerance).run(problem)
        if self.stop == "auto":
            rule = Plateau if isinstance(problem.scorer, ScreensResiduals) else BenefitOfDoubt
            return rule(prune=self.prune, tolerance=self.tolerance).run(problem)
        return super().run(problem)

    def grow(self, problem: Problem, path: Outcome) -> str:
        overruled = False
        while True:
            if reason := self._reason_to_stop(problem, path):
                if len(path.subset) >= problem.min_size:
                    if reason == "no-gain" and path.score is not None:
                        path.stopped = Stopped(path.score, "no single column gained enough")
                    return "min-features" if overruled else reason
                overruled = True
            if len(path.subset) == problem.max_size:
                return "max-features"
            take(problem, path, [_best_move(problem, path)])

    def floor_to_prune(self, problem: Problem, score: float) -> float:
        if self.stop == "full" and (problem.model.monotone or self.tolerance > 0):
            return problem.scorer.floor(problem.full_score, self.tolerance)
        return problem.scorer.floor(score)

    def _reason_to_stop(self, problem: Problem, path: Outcome) -> str | None:
        assert path.score is not None
        scorer, candidates = problem.scorer, problem.others(path.subset)
        if not candidates:
            return "full-score"
        if self.stop == "gain":
            best = scorer.extensions(path.subset, _contenders(problem, path)).max()
            return "no-gain" if path.score >= scorer.floor(best, self.tolerance) else None
        return "full-score" if path.subset and path.score >= scorer.floor(problem.full_score, self.tolerance) else None


def _contenders(problem: Problem, path: Outcome) -> list[int]:
    """The columns that may be the best to add."""
    scorer, candidates = problem.scorer, problem.others(path.subset)
    return scorer.contenders(path.subset, candidates) if isinstance(scorer, BoundsExtensions) else candidates


def _best_move(problem: Problem, path: Outcome) -> Move:
    """Add the column that scores highest. If none gains, the one that leaves the fewest enemy pairs unresolved."""
    assert path.score is not None
    scorer, candidates = problem.scorer, _contenders(problem, path)
    scores = scorer.extensions(path.subset, candidates)
    tied = np.flatnonzero(scores >= scorer.floor(scores.max()))
    if len(tied) > 1 and scores.max() <= path.score + scorer.tie and isinstance(scorer, CountsPairs):
        pairs = scorer.unresolved(path.subset, [candidates[index] for index in tied])
        tied = tied[pairs == pairs.min()]
    column, *ties = (candidates[index] for index in tied)
    return Move("add", column, float(scores[tied[0]]), tuple(ties))
