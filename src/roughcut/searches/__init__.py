"""Searches: which subset? One to a file."""
