"""What a user may set for an extraction."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from factorscore.errors import InputError


@dataclass(frozen=True)
class Options:
    """`factorscore.extract` says what each means."""

    encoding: str = "utf-8"
    copybooks: tuple[str, ...] = ()
    only: tuple[str, ...] = ()
    no_class: tuple[str, ...] = ()
    define: tuple[tuple[str, str], ...] = ()
    max_empty: float = 0.1

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(b"    "), self.encoding, errors="replace").read()
        except LookupError:
            raise InputError(
                f"`encoding` is {self.encoding!r}, which is no text encoding. "
                "Try cp037 for EBCDIC, or cp1252, shift_jis or euc_jp."
            ) from None
        except UnicodeError:
            pass  # UTF-16 wants a byte order mark, which these blanks lack
        if not 0 <= self.max_empty <= 1:
            raise InputError(f"`max_empty` is a share from 0 to 1, not {self.max_empty}.")


def options_of(
    *,
    encoding: str = "utf-8",
    copybooks: object = (),
    only: object = (),
    no_class: object = (),
    define: Mapping[str, object] | None = None,
    max_empty: float = 0.1,
) -> Options:
    """Options from arguments as users give them."""
    defined = sorted((name.upper(), str(value).upper()) for name, value in (define or {}).items())
    return Options(
        encoding=encoding,
        copybooks=_as_texts(copybooks),
        only=_as_texts(only),
        no_class=_as_texts(no_class),
        define=tuple(defined),
        max_empty=max_empty,
    )


def _as_texts(values: object) -> tuple[str, ...]:
    """One text or path, or several."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        return () if values is None else (str(values),)
    return tuple(map(str, values))
