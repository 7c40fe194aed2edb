"""From the text of arguments to tables, columns and settings."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from roughcut.errors import RoughcutError, unknown
from roughcut.formats.reading import read_source, to_table
from roughcut.formats.samples import read_sample
from roughcut.formats.source import Source
from roughcut.scoring import Model, Search
from roughcut.selection import catalog
from roughcut.settings import Settings, check_choice, kebab_name
from roughcut.table.decision_table import DecisionTable

Kind = TypeVar("Kind", bound=Settings)

_WORDS = {"true": True, "false": False, "none": None, "inf": float("inf")}


def open_source(file: Path | None, sample: str | None) -> Source:
    """The cells of FILE or of --sample."""
    if file is not None and sample is None:
        return read_source(file)
    if sample is not None and file is None:
        return read_sample(sample)
    raise RoughcutError("Give either a FILE or a bundled table, such as --sample wine.")


def open_table(
    source: Source, target: str | None, categorical: str | None, numeric: str | None, ignore: str | None
) -> DecisionTable:
    """The decision table that the shared options make of `source`."""
    names = source.frame.columns
    return to_table(
        source,
        None if target is None else column_name(target, names),
        "all" if categorical == "all" else column_names(categorical, names),
        column_names(numeric, names),
        column_names(ignore, names),
    )


def column_name(text: str, names: Sequence[str]) -> str:
    """The column that a name means or, failing that, a position from 1."""
    for name in (text, text.strip()):
        if name in names:
            return name
    if not text.strip().isdecimal():
        raise unknown("column", text, names)
    if not 1 <= int(text) <= len(names):
        raise RoughcutError(f"There is no column {int(text)}: positions run from 1 to {len(names)}.")
    return names[int(text) - 1]


def column_names(text: str | None, names: Sequence[str]) -> list[str]:
    """The columns of a list such as ``a,b``. A name with a comma goes in double quotes."""
    if not text:
        return []
    parts = [text] if text in names else next(csv.reader(text.splitlines(keepends=True), skipinitialspace=True))
    return [column_name(part, names) for part in parts if part]


def model_named(name: str | None) -> Model | None:
    """A model with its default settings."""
    return _named("model", name, (kind for kind in catalog.MODELS if "function" not in kind.__dataclass_fields__))


def search_named(name: str | None) -> Search | None:
    """A search with its default settings."""
    return _named("search", name, catalog.SEARCHES)


def _named(what: str, name: str | None, kinds: Iterable[type[Kind]]) -> Kind | None:
    by_name = {kebab_name(kind): kind for kind in kinds}
    return None if name is None else by_name[check_choice(what, name, by_name)]()


def apply_settings(assignments: Iterable[str] | None, **targets: Settings) -> None:
    """Carry out each ``--set model.radius=0.2`` on the target of that name."""
    for assignment in assignments or ():
        key, equals, text = assignment.partition("=")
        owner, _, setting = key.strip().partition(".")
        if not equals or not setting or owner not in targets:
            forms = " or ".join(f"{name}.NAME=VALUE" for name in targets)
            raise RoughcutError(f"--set takes {forms}, not {assignment!r}.")
        targets[owner].set_params(**{setting.replace("-", "_").replace(".", "__"): _value(text.strip())})


def _value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text in map(kebab_name, catalog.MODELS):
        return model_named(text)
    for parse in (json.loads, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
