"""Whether two data names say the same thing."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

from factorscore.cobol.caches import remembered

Stem = tuple[str, ...]

# These say where an item is declared, and not what it holds.
_PLACES = {"WS", "WK", "WRK", "W", "LS", "LK", "LNK", "L", "FD", "CA", "HV", "DCL", "DB2", "P"}
_RECORD_WORDS = {"REC", "RECORD", "AREA", "DATA", "MASTER", "FILE", "LAYOUT", "COPY", "FILLER"}
_RECORD_WORDS |= {"IN", "OUT", "INPUT", "OUTPUT", "OLD", "NEW", "WORK", "SAVE", "TEMP", "SORT"}
_RECORD_WORDS |= {"INFILE", "OUTFILE", "PARA", "PARM", "PARMS", "PRINT"}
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


@remembered(65536)
def are_alike(one: Stem, other: Stem) -> bool:
    """The same but for hyphens, a prefix or a letter or two. Numbers must agree."""
    short, long = sorted((one, other), key=len)
    if long[-len(short) :] == short:
        return True
    left, right = "".join(one), "".join(other)
    if _numbers(one) != _numbers(other):
        return False
    return left == right or SequenceMatcher(None, left, right).ratio() >= _NEAR


def name_one_record(one: str, other: str) -> bool:
    """Whether two records' names have one subject, as CUST-REC and WS-CUSTOMER-RECORD have."""
    ours, theirs = _subject(one), _subject(other)
    if not ours or not theirs:
        return False
    if len(ours) != len(theirs) or _numbers(ours) != _numbers(theirs):
        return False
    pairs = zip(ours, theirs, strict=True)
    return all(left.startswith(right) or right.startswith(left) for left, right in pairs)


def have_one_prefix(ours: list[str], theirs: list[str]) -> bool:
    """Whether all start with one word that means something. SYS-10- is not SYS-20-."""
    prefix, *others = {re.split("[-_]", name)[0] for name in ours + theirs}
    if others or len(prefix) < 3 or prefix in _PLACES | _RECORD_WORDS:
        return False
    return _numbers(ours) == _numbers(theirs)


def _numbers(words: Sequence[str]) -> list[str]:
    return re.findall(r"\d+", "".join(words))


def _subject(record: str) -> list[str]:
    words = re.split("[-_]", record)
    return [word for word in words if word and word not in _PLACES and word not in _RECORD_WORDS]
