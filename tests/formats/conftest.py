import pytest

import roughcut as rc


@pytest.fixture
def read(tmp_path):
    """Read text or bytes as a file."""

    def run(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return rc.read_table(tmp_path / name, **options)

    return run
