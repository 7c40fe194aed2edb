"""A selection in words and cells, for Python's prompt, notebooks and the terminal alike."""

import html
from typing import TYPE_CHECKING, Any

from roughcut.errors import counted

if TYPE_CHECKING:
    from roughcut.selection.result import Selection

STEP_HEADINGS = ("step", "action", "column", "score", "change")

_STOPS = {
    "full-score": "it reached the score of all columns",
    "no-gain": "no column gained enough",
    "no-signal": "the model sees no signal",
    "min-features": "it reached the fewest columns allowed",
    "max-features": "it reached the most columns allowed",
    "time-limit": "time ran out, so this is the best so far",
}


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a terminal shows them and obeys none."""
    return "".join(c if c.isprintable() or c in "\u3000\xa0" else repr(c)[1:-1] for c in text)


def number(value: float | None, sign: str = "") -> str:
    """A score, or a change of one."""
    return "unknown" if value is None else f"{value:{sign}.4f}"


def headline(selection: "Selection") -> str:
    """The answer in a sentence."""
    total = counted(selection._n_columns, "column")
    if not selection.selected:
        return f"Selected none of {total}."
    return f"Selected {len(selection.selected):,} of {total}: {', '.join(selection.selected)}"


def facts(selection: "Selection") -> list[str]:
    """The lines below the steps."""
    lines = [
        f"Score {number(selection.score)}; all columns score {number(selection.full_score)}.",
        f"Stopped because {_STOPS.get(selection.stop_reason, selection.stop_reason)}.",
    ]
    for reason, label in (("id", "ids"), ("constant", "constant"), ("ignored", "asked")):
        if names := [name for name, why in selection._aside.items() if why == reason]:
            more = f" and {len(names) - 8:,} more" if len(names) > 8 else ""
            lines.append(f"Set aside as {label}: {', '.join(names[:8])}{more}")
    return [*lines, f"Model {_settings(selection.model)}", f"Search {_settings(selection.search)}"]


def step_cells(selection: "Selection") -> list[tuple[str, ...]]:
    """The table of steps, under `STEP_HEADINGS`."""
    cells, before = [], None
    for count, step in enumerate(selection.steps, 1):
        change = "" if before is None or step.score is None else number(step.score - before, "+")
        cells.append((str(count), step.action, step.column, number(step.score), change))
        before = step.score
    return list(cells)


def as_text(selection: "Selection") -> str:
    """Plain text."""
    rows = [STEP_HEADINGS, *([printable(cell) for cell in row] for row in step_cells(selection))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if selection.steps else []
    warnings = [f"Warning: {warning.message}" for warning in selection.warnings]
    return "\n".join(map(printable, [headline(selection), *table, *facts(selection), *warnings]))


def as_html(selection: "Selection") -> str:
    """A fragment for a notebook."""

    def tags(tag: str, texts: Any) -> str:
        return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)

    rows = "".join(f"<tr>{tags('td', row)}</tr>" for row in step_cells(selection))
    table = f"<table><tr>{tags('th', STEP_HEADINGS)}</tr>{rows}</table>" if rows else ""
    warnings = [f"Warning: {warning.message}" for warning in selection.warnings]
    return f"<div>{tags('strong', [headline(selection)])}{table}{tags('div', facts(selection) + warnings)}</div>"


def _settings(described: Any) -> str:
    if isinstance(described, dict) and "name" in described:
        settings = (f"{k}={_settings(v)}" for k, v in described.items() if k != "name" and v is not None)
        return f"{described['name']}({', '.join(settings)})"
    text = str(described)
    return text if len(text) <= 60 else f"{text[:57]}..."
