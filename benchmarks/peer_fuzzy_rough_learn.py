"""Time fuzzy-rough-learn's selector on a saved table, for a given number of columns. It runs in its own environment."""

import sys
import time

import numpy as np
from frlearn.feature_preprocessors import FRFS

saved = np.load(sys.argv[1])
start = time.perf_counter()
model = FRFS(n_features=int(sys.argv[2]))(saved["X"], saved["y"])
print(time.perf_counter() - start, model(saved["X"]).shape[1])
