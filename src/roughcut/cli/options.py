"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_SECONDS = 60  # of work that could otherwise run for days


def option(flag: str, metavar: str | None, text: str) -> Any:
    """An option whose help says its own default."""
    return typer.Option(flag, metavar=metavar, help=text, show_default=False)


File = Annotated[Path | None, typer.Argument(metavar="FILE", help="The table.", show_default=False)]
Sample = Annotated[str | None, option("--sample", "NAME", "In place of FILE: wine, iris, breast-cancer or digits.")]
Target = Annotated[str | None, option("--target", "COLUMN", "The class: a name, or a position from 1. Default: last.")]
Categorical = Annotated[str | None, option("--categorical", "A,B|all", "Treat these columns as categories.")]
Numeric = Annotated[str | None, option("--numeric", "A,B", "Treat these columns as numbers.")]
Ignore = Annotated[str | None, option("--ignore", "A,B", "Leave these columns out.")]
SetAside = Annotated[bool, option("--set-aside/--no-set-aside", None, "Leave out constants and ids (default).")]
Json = Annotated[bool, option("--json", None, "Print the result as JSON.")]
Model = Annotated[str | None, option("--model", "NAME", "How to score subsets, such as pawlak or fuzzy-rough.")]
Set = Annotated[list[str] | None, option("--set", "KEY=VALUE", "A setting, such as model.radius=0.2. Repeatable.")]
Jobs = Annotated[int | None, option("--jobs", "N", "Threads. Default: all cores.")]
Seed = Annotated[int, option("--seed", "N", "The seed of all that is random. Default: 0.")]
Output = Annotated[Path | None, option("--output", "FILE", "Write the selected columns and the class here.")]
