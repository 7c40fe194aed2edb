"""Write a result so that nothing is lost: whole or not at all, and never over the input."""

from collections.abc import Collection
from pathlib import Path

from roughcut.errors import RoughcutError
from roughcut.files import replacing
from roughcut.formats.source import Source


def check_output(path: Path, *inputs: Path | None) -> None:
    """Refuse, before any work, a path that cannot or must not be written."""
    if path.suffix.lower() != ".csv":
        raise RoughcutError(f"Cannot write {str(path)!r}: the output's name must end in .csv.")
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise RoughcutError(f"Cannot write {str(path)!r}: {cause}.")
    if path.exists() and any(other is not None and other.exists() and path.samefile(other) for other in inputs):
        raise RoughcutError(f"The output {str(path)!r} is the input. Choose another name.")


def write_columns(source: Source, names: Collection[str], path: Path | None) -> None:
    """Write the columns `names`, in the order of the source and with its cells. No path prints CSV."""
    cells = source.cells()
    cells = cells[:, [place for place, name in enumerate(cells.columns) if name in names]]
    if path is None:
        print(cells.write_csv(), end="")
        return
    with replacing(path) as draft:
        cells.write_csv(draft)
