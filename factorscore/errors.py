"""The two ways a run ends badly. Each message names the cause and the mend.

A message writes a parameter as Python does, in backticks: `max_iter`, or `encoding='cp1252'`. The
command line shows these as its own flags.
"""

import re


class InputError(ValueError):
    """The arguments or the input are wrong. The command line exits with status 2."""


class RunError(RuntimeError):
    """The run could not finish, through no fault of its input. The command line exits with status 1."""


def without_secrets(text: object) -> str:
    """Text with the user, password and query of every URL in it left out."""
    text = re.sub(r"(?<=://)[^/\s]*@|(?<=://)[^/\s:]*:[^\s@]*@", "", str(text))
    return re.sub(r"(://[^\s?]*)\?[^\s'\"/=]+=[^\s'\"]*", r"\1", text)
