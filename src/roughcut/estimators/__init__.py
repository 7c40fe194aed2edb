"""scikit-learn adapters. Importing this package imports scikit-learn, which takes a second."""
