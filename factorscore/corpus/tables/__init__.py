"""Usage and classes tables in every form that we take, read into Dask DataFrames of clean names."""
