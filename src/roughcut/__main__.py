"""``python -m roughcut``."""

from roughcut.cli import main

main()
