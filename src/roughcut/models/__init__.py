"""Models: how good is a subset? One to a file."""
