"""The Python interface. Work runs on `client`, else on the current Dask client, else on threads."""
