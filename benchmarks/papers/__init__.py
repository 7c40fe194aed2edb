"""The experiments of the four papers: ``python -m benchmarks.papers [swarm|ants|neighborhood|discernibility]``."""
