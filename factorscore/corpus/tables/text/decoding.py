"""A file's bytes as a stream of text whose lines end in a line feed."""

import codecs
import io
import sys
from collections.abc import Generator

from factorscore.errors import InputError
from factorscore.io.files import File

BLOCK_BYTES = 1 << 20
NEXT_LINE = "\x85"  # z/OS ends its lines with this

# In these encodings a line feed or a quote is one byte, which is never part of another character.
_STATELESS = ("utf-8", "ascii", "cp", "iso8859", "mac", "koi8", "shift_jis", "euc", "gb", "big5")


def read_text(
    file: File, encoding: str, start: int = 0, stop: int = sys.maxsize
) -> Generator[str, None, None]:
    """The text between two byte offsets, a block at a time."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    has_next_lines = _is_ebcdic(encoding)
    position = start
    with file.open() as stream:
        if start:
            stream.seek(start)
        while True:
            block = stream.read(min(BLOCK_BYTES, stop - position))
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeError:
                raise InputError(
                    f"{file} is not {encoding} text. Give its encoding, as in "
                    "`encoding='cp1252'` (or utf-16, shift_jis, cp037)."
                ) from None
            if position == 0 and "\n" not in text and NEXT_LINE in text:
                has_next_lines = True  # converted from EBCDIC
            yield text.replace(NEXT_LINE, "\n") if has_next_lines else text
            if not block:
                return
            position += len(block)


def can_start_at_any_line(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith(_STATELESS)


def outline(window: bytes, encoding: str) -> str:
    """A character for each byte, of which line ends, quotes, blanks and separators are right."""
    if _is_ebcdic(encoding):
        return window.decode(encoding, "replace").replace(NEXT_LINE, "\n")
    return window.decode("latin-1")


def _is_ebcdic(encoding: str) -> bool:
    return "A".encode(encoding) == b"\xc1"
