"""Compiled loops over plain arrays, and the thread pool that drives them."""
