"""Telling a fault that may pass, such as an outage, from one that a rerun would meet again."""

import errno
import socket
from collections.abc import Iterator, Mapping
from http import HTTPStatus

LONGEST_CAUSE = 300

_PASSING_ERRNOS = {
    getattr(errno, name, None)
    for name in (
        *("ENOSPC", "EDQUOT", "EFBIG", "ENOMEM", "EMFILE", "ENFILE"),  # something is full
        *("EIO", "EREMOTEIO", "ESTALE", "EBUSY", "EAGAIN"),  # a disk or its server is in trouble
        *("ENETDOWN", "ENETUNREACH", "EHOSTDOWN", "EHOSTUNREACH"),
    )
} - {None} | {socket.EAI_AGAIN}

# By name, since the libraries behind the file systems need not be installed.
_PASSING_CLASSES = {
    *("ConnectionError", "TimeoutError"),  # Python's, and those of botocore and requests
    *("HTTPClientError", "IncompleteReadError", "CredentialRetrievalError"),  # botocore
    *("ClientConnectionError", "ClientPayloadError"),  # aiohttp
    *("ServiceRequestError", "ServiceResponseError"),  # Azure
}
_PASSING_STATUSES = {
    HTTPStatus.REQUEST_TIMEOUT,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.INTERNAL_SERVER_ERROR,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
    HTTPStatus.INSUFFICIENT_STORAGE,
}


def passing_cause(error: BaseException) -> str | None:
    """A few words on the fault if it may pass, else None.

    File systems wrap what really happened: over HTTP, even an outage is a FileNotFoundError.
    """
    chain = list(_chain(error))
    if any(isinstance(link, TimeoutError) for link in chain):
        return "it timed out"
    for link in chain:
        status = _http_status(link)
        if status in _PASSING_STATUSES:
            return f"the server answered {status} {HTTPStatus(status).phrase}"
        if status:
            return None
    for link in chain:
        classes = {kind.__name__ for kind in type(link).__mro__}
        if classes & _PASSING_CLASSES or getattr(link, "errno", None) in _PASSING_ERRNOS:
            return short_cause(link)
    return None


def short_cause(error: BaseException) -> str:
    if isinstance(error, FileNotFoundError):
        return "no such file"
    words = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return words.splitlines()[0].rstrip(".")[:LONGEST_CAUSE]


def _chain(error: BaseException) -> Iterator[BaseException]:
    """The error, and those that it was raised from."""
    seen = set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        yield link
        link = link.__cause__


def _http_status(error: BaseException) -> int | None:
    response = getattr(error, "response", None)
    if isinstance(response, Mapping):  # botocore
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    for name in ("status", "status_code", "code"):  # aiohttp, Azure, and Google's
        status = getattr(error, name, None)
        if isinstance(status, int) and status >= HTTPStatus.BAD_REQUEST:
            return status
    return None
