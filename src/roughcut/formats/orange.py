"""Orange's ``.tab``: a row of names, a row of types and a row of roles above tab-separated cells."""

import itertools
import re

from roughcut.errors import Notice, RoughcutError
from roughcut.formats.delimited import Body, records
from roughcut.formats.source import Reading, Source, unique_names
from roughcut.table.column import Kind

_KINDS: dict[str, Kind] = {"c": "numeric", "continuous": "numeric", "numeric": "numeric", "n": "numeric"}
_KINDS |= dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "categorical")
_KINDS |= dict.fromkeys(("t", "time"), "date")
_ROLES = {"c": "class", "m": "meta", "i": "ignore", "w": "weight"}


def claims(head: bytes) -> bool:
    """Whether the second line has types and the third roles."""
    lines = head.decode(errors="replace").split("\n", 3)
    if len(lines) < 4 or "\t" not in lines[0]:
        return False
    types, roles = [cell.strip() for cell in lines[1].split("\t")], re.split(r"(?<!\\)\s+", lines[2].strip())
    typed = any(cell in _KINDS for cell in types) and all(cell in _KINDS or not cell or " " in cell for cell in types)
    sparse_roles = not all(cell.strip() for cell in lines[2].split("\t")) or len(lines[2].split("\t")) < len(types)
    return (
        typed
        and sparse_roles
        and all(_ROLES.get(role, role) in _ROLES.values() or "=" in role or not role for role in roles)
    )


def read(data: bytes, name: str, reading: Reading) -> Source:
    """The first class column is the target. Meta, weight and other class columns are ignored."""
    rows = [row for _, row in itertools.islice(records(data, "\t", 0), 3)]
    if len(rows) < 3 or not rows[0]:
        raise RoughcutError("An Orange file has three header lines, and this one ends sooner.")
    notices = list[Notice]()
    names = unique_names(rows[0], notices)
    source = Source(names, Body(data, "\t", 3, names, reading).load, {"decimal": "."}, notices=notices)
    for column, declared in zip(names, map(str.strip, rows[1]), strict=False):
        if declared:
            source.kinds[column] = _KINDS.get(declared, "categorical")  # or else a list of its values
    for column, cell in zip(names, rows[2], strict=False):
        roles = {_ROLES.get(role, role) for role in cell.split()} & set(_ROLES.values())
        source.target = source.target or (column if "class" in roles else None)
        source.ignored += [column] * bool(roles)
        if "weight" in roles:
            notices.append(Notice("weights-ignored", f"The weights in {column!r} are not used: each row counts once."))
    return source
