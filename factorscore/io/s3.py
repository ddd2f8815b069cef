"""S3 that outlasts a short outage. botocore's own tries can all fall within one second."""

import os
import time
from typing import Any

import botocore.exceptions
import fsspec
from s3fs import S3FileSystem

OUTAGE_SECONDS = 15
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 2

_PASSING_STATUSES = (500, 502, 503, 504)
_PASSING_ERRORS = (botocore.exceptions.ConnectionError, botocore.exceptions.HTTPClientError)


class PatientS3(S3FileSystem):
    async def set_session(self, *args: Any, **kwargs: Any) -> Any:
        client = await super().set_session(*args, **kwargs)
        client.meta.events.register_first("needs-retry.s3", _pause, unique_id="factorscore")
        return client


def with_patience(fs: fsspec.AbstractFileSystem) -> fsspec.AbstractFileSystem:
    """The same store, unless the user has chosen its class or its retries."""
    if type(fs) is not S3FileSystem:
        return fs
    if "retries" in fs.config_kwargs or "AWS_MAX_ATTEMPTS" in os.environ:
        return fs
    return PatientS3(*fs.storage_args, **fs.storage_options)


def _pause(
    attempts: int,
    request_dict: dict,
    response: tuple | None,
    caught_exception: Exception | None,
    **_: object,
) -> float | None:
    """The seconds to wait before the next try, or None to leave the choice to botocore."""
    if response is None:
        may_pass = isinstance(caught_exception, _PASSING_ERRORS)
    else:
        http_response, _body = response
        may_pass = http_response.status_code in _PASSING_STATUSES
    if not may_pass:
        return None
    first_failure = request_dict["context"].setdefault("first_failure", time.monotonic())
    if time.monotonic() - first_failure > OUTAGE_SECONDS:
        return None
    return min(FIRST_PAUSE * 2 ** (attempts - 1), LONGEST_PAUSE)
