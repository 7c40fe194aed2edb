"""The engine of AntColony: where an ant goes next."""
