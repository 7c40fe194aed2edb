"""Selecting columns: the named methods, the run, and its result."""
