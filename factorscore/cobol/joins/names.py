"""Whether two data names say the same thing."""

import re
from collections import Counter
from difflib import SequenceMatcher
from functools import lru_cache

Stem = tuple[str, ...]

# These say where an item is declared, and not what it holds.
_PLACES = {"WS", "WK", "WRK", "W", "LS", "LK", "LNK", "L", "FD", "CA", "HV", "DCL", "DB2", "P"}
_NEAR = 0.85


def stems(names: list[str]) -> list[Stem]:
    """The words of each name of one record, without the prefix that most of them have."""
    words = [tuple(filter(None, re.split("[-_]", name))) or (name,) for name in names]
    while len(words) > 1:
        firsts = Counter(name[0] for name in words if len(name) > 1)
        prefix, count = firsts.most_common(1)[0] if firsts else ("", 0)
        if count < max(2, 0.6 * len(words)):
            break
        words = [name[1:] if name[0] == prefix and name[1:] else name for name in words]
    return [name[1:] if name[0] in _PLACES and name[1:] else name for name in words]


@lru_cache(maxsize=65536)
def are_alike(one: Stem, other: Stem) -> bool:
    """The same but for hyphens, a prefix or a letter or two. Numbers must agree."""
    short, long = sorted((one, other), key=len)
    if long[-len(short) :] == short:
        return True
    left, right = "".join(one), "".join(other)
    if re.findall(r"\d+", left) != re.findall(r"\d+", right):
        return False
    return left == right or SequenceMatcher(None, left, right).ratio() >= _NEAR
