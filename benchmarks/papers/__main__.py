import importlib
import sys

for paper in sys.argv[1:] or ("swarm", "ants", "neighborhood", "discernibility"):
    importlib.import_module(f"benchmarks.papers.{paper}").main()
