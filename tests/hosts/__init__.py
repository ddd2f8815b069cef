"""Test hosts on one Linux machine, and a Dask cluster and an S3 store on them."""
