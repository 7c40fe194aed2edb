"""``roughcut apply``."""

from pathlib import Path
from typing import Annotated

import typer

from roughcut.cli import options


def command(
    saved: Annotated[Path, typer.Argument(metavar="SELECTION", help="A file made by select --json.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The new table. It need not have the class.")],
    output: options.Output = None,
) -> None:
    """Keep the columns of a saved selection in a new table. Without --output, print CSV."""
    from roughcut.formats import writing
    from roughcut.formats.reading import read_source
    from roughcut.report import terminal
    from roughcut.selection.result import Selection

    if output is not None:
        writing.check_output(output, file, saved)
    selection = Selection.load(saved)
    selection._require_some()
    source = read_source(file)
    selection._require_in(source.frame.columns)
    writing.write_columns(source, {*selection.selected, selection.target}, output)
    if output is not None:
        terminal.say(f"Wrote {output}", stderr=True)
