"""A reason for each column."""

from roughcut.scoring import Outcome
from roughcut.selection.result import ColumnReport, Explanation
from roughcut.selection.scope import Scope
from roughcut.table.decision_table import DecisionTable


def explain(table: DecisionTable, scope: Scope, outcome: Outcome) -> Explanation:
    """Say what became of each column of `table`."""
    positions = scope.table._positions
    kept = {positions[column]: "requested" if column in scope.keep else "selected" for column in outcome.subset}
    reasons = scope.aside | kept
    return Explanation(
        [
            ColumnReport(column.name, column.kind, position in kept, reasons.get(position, "no-gain"))
            for position, column in enumerate(table._columns)
        ]
    )
