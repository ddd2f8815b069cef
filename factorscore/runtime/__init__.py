"""Where task graphs run: on threads, or on a Dask cluster."""
