"""What could not be read or resolved. Nothing is dropped without one of these."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """The kinds of problem, gravest first."""

    INTERNAL_ERROR = "internal-error"
    UNREADABLE_FILE = "unreadable-file"
    UNDECODABLE_NAME = "undecodable-name"
    NO_PROGRAM = "no-program"
    EMPTY_PROGRAM = "empty-program"
    OVER_LIMIT = "over-limit"
    RECURSIVE_COPYBOOK = "recursive-copybook"
    MISSING_COPYBOOK = "missing-copybook"
    AMBIGUOUS_COPYBOOK = "ambiguous-copybook"
    DUPLICATE_PROGRAM = "duplicate-program"
    SYNTAX = "syntax"
    UNRESOLVED_NAME = "unresolved-name"
    AMBIGUOUS_NAME = "ambiguous-name"
    UNRESOLVED_CALL = "unresolved-call"
    UNRESOLVED_FILE = "unresolved-file"
    UNDECIDED_DIRECTIVE = "undecided-directive"
    LINK_LOOP = "link-loop"
    BINARY_FILE = "binary-file"
    OTHER_FILE = "other-file"


GRAVE = (
    Kind.INTERNAL_ERROR,
    Kind.UNREADABLE_FILE,
    Kind.UNDECODABLE_NAME,
    Kind.NO_PROGRAM,
    Kind.OVER_LIMIT,
    Kind.SYNTAX,
    Kind.UNRESOLVED_NAME,
)


class Problem(NamedTuple):
    """One row of the problems table. `subject` is the name that the problem is about."""

    kind: str
    file: str
    line: int | None
    subject: str | None
    message: str
    program: str | None = None


class OverLimit(Exception):
    """A file is past one of the stated limits, and is given up."""
