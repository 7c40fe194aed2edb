"""scikit-learn's input checks, without its demand that a table be numeric."""

from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from roughcut.errors import RoughcutError
from roughcut.table.convert import is_frame, refuse_lazy
from roughcut.table.decision_table import DecisionTable


def validated(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Record or check the number and the names of the columns. A data frame is left as it is."""
    refuse_lazy(X)
    if is_frame(X):
        return validate_data(estimator, X, reset=reset, skip_check_array=True)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, dtype=object)  # the numbers beside a text stay numbers
    return validate_data(estimator, X, reset=reset, accept_sparse=["csr", "csc"], dtype=None, ensure_all_finite=False)


def table_to_fit(estimator: Any, X: Any, y: Any, **options: Any) -> DecisionTable:
    """The decision table of a call to ``fit``."""
    if isinstance(y, str):
        raise RoughcutError(f"fit takes the classes themselves as y, not the name {y!r}. Take that column out of X.")
    return DecisionTable(validated(estimator, X, reset=True), y, **options)


def accept_raw_tables(tags: Any) -> Any:
    """Mark an estimator's tags for sparse input, text and gaps."""
    tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
    return tags
