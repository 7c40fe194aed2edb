"""Writing a file whole or not at all."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

from roughcut.errors import RoughcutError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` once all went well."""
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        raise RoughcutError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from None
    finally:
        draft.unlink(missing_ok=True)
