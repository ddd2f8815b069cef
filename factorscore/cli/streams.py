"""Writing to stdout and stderr, either of which may be a full disk or a closed pipe."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from factorscore.errors import RunError


@contextmanager
def writing_out() -> Iterator[None]:
    """Results must arrive, or the run has failed."""
    if sys.stdout is None:
        raise RunError("Cannot write to stdout: it is closed. Send it to /dev/null instead.")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RunError(
            f"Cannot write to stdout: {error.strerror}. Fix that and run again."
        ) from None


def write_out(text: str) -> None:
    with writing_out():
        sys.stdout.write(text)


def write_error(text: str) -> None:
    """A log that cannot be written neither stops a run nor changes its exit status."""
    if sys.stderr is None:
        return
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()
