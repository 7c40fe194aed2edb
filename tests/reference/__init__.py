"""Slow, obvious versions of the mathematics, written from the definitions."""
