"""Tables larger than memory, on Dask."""
