"""What a reader gives: a file's cells, and what the file says about them."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl


@dataclass
class Source:
    """`frame` has the values, typed. `cells` gives the same rows and columns as the user had them."""

    frame: pl.DataFrame
    cells: Callable[[], pl.DataFrame]
