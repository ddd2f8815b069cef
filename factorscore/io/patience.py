"""Outlasting a short outage of an object store."""

import os

import fsspec

# botocore waits a random time, whose limit doubles from 1 s up to 20 s. Nine tries span 45 s on
# average. Its own five span 7 s.
S3_RETRIES = {"mode": "standard", "total_max_attempts": 9}


def with_patience(fs: fsspec.AbstractFileSystem) -> fsspec.AbstractFileSystem:
    """The same file system, with more tries if it is S3 and the user has not chosen a number."""
    if "s3" not in fs.protocol or "AWS_MAX_ATTEMPTS" in os.environ:
        return fs
    config = {"retries": dict(S3_RETRIES)} | (fs.storage_options.get("config_kwargs") or {})
    return type(fs)(*fs.storage_args, **fs.storage_options | {"config_kwargs": config})
