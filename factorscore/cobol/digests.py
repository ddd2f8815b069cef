"""Numbers that stand for content, and are the same in every process and run."""

from hashlib import blake2b


def digest(*parts: object) -> int:
    """A number below 2 ** 62, so that small offsets can be added to it within an int64."""
    text = "\0".join(map(str, parts))
    raw = blake2b(text.encode("utf-8", "backslashreplace"), digest_size=8).digest()
    return (int.from_bytes(raw) >> 2) or 1
