"""Numba loops on plain arrays. They release the GIL and know nothing of Dask."""
