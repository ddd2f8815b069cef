"""The ways a run ends badly. Each message names the cause and the fix.

A message writes a parameter as Python does, in backticks: `max_iter`, or `encoding='cp1252'`. The
command line shows these as its own flags. Users' text goes in quotes, where it is left alone.
"""

import re
from collections.abc import Sequence
from typing import Any

# What stands before the @ in these is a container or a bucket, unless it has a password.
_CONTAINER_SCHEMES = {"abfs", "abfss", "adl", "az", "wasb", "wasbs", "oci", "ocilake"}
_USER = re.compile(r"(?P<scheme>\w*)://(?P<user>[^/\s]*@|[^/\s:]*:[^\s@]*@)")
_QUERY = re.compile(r"(://[^\s?]*)\?[^\s'\"/=]+=[^\s'\"]*")


class InputError(ValueError):
    """The arguments or the input are wrong, so the same call would fail again.

    The command line exits with status 2.

    Examples
    --------
    >>> import factorscore as fs
    >>> try:
    ...     fs.load("nowhere")
    ... except fs.InputError as error:
    ...     print(error)
    nowhere holds no result. Name a folder that `out` wrote.
    """


class RunError(RuntimeError):
    """The run could not finish, through no fault of its input, so the same call may succeed later.

    Its causes are a lost cluster, a full disk, or a store that is down or busy. The command line
    exits with status 1.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "corpus")
    >>> try:
    ...     result = fs.score("corpus", [(4, 2)], out="scores")
    ... except fs.RunError:
    ...     result = fs.score("corpus", [(4, 2)], out="scores")  # skips the fits that finished
    >>> result.rounds[0].factors
    2
    """


class GateError(Exception):
    """The run finished, and is stored if it has an `out`, but it failed `require` or `against`.

    The command line exits with status 3.

    Attributes
    ----------
    failures : list of str
        Each requirement that was not met, and each alarm.
    result : Result
        What the run would have given back.
    comparison : Comparison or None
        What changed against the reference, if there is one.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "corpus")
    >>> try:
    ...     fs.score("corpus", [(4, 2)], require=["programs>=100"])
    ... except fs.GateError as error:
    ...     print(error.failures, error.result.corpus.programs)
    ['Not met: programs>=100 (programs is 2)'] 2
    """

    # Any, since this module lies below the ones that define them.
    def __init__(
        self, message: str, failures: Sequence[str] = (), result: Any = None, comparison: Any = None
    ) -> None:
        super().__init__(message)
        self.failures = list(failures)
        self.result = result
        self.comparison = comparison


def without_secrets(text: object) -> str:
    """Text with the user, password and query of every URL in it left out."""
    return _QUERY.sub(r"\1", _USER.sub(_without_user, str(text)))


def _without_user(match: re.Match[str]) -> str:
    if match["scheme"].lower() in _CONTAINER_SCHEMES and ":" not in match["user"]:
        return match[0]
    return f"{match['scheme']}://"
