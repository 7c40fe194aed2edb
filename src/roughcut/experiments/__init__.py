"""Fair comparisons: folds, baselines, statistics, and their stored form."""
