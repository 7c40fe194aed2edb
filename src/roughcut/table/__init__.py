"""The decision table: kinds, values, codes and scaling."""
