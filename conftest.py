"""Settings for the whole test run, the examples in the docs included."""

import os

from hypothesis import HealthCheck, settings

# Two test processes already fill the cores, and scikit-learn's idle threads would spin on them.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "roughcut",
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 40)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("roughcut")
