"""The operands of COPY ... REPLACING and of REPLACE, and applying them to text."""

import re
from typing import NamedTuple

from factorscore.cobol.caches import remembered
from factorscore.cobol.problems import OverLimit
from factorscore.cobol.source.text import LITERAL, QUOTES, WORD, WORD_END, WORD_START

MOST_TEXT = 64 * 2**20

# //text// is OpenCOBOL's form, and matches the first such part of any word.
_IDENTIFIER = rf"[^\s(]+(?:\s+(?:OF|IN)\s+{WORD})*(?:\s*\([^()]*\))*"
_OPERAND = rf"==(?:{LITERAL}|[^\"'])*?==(?!=)|//.*?//|{LITERAL}|{_IDENTIFIER}"
_RULE = re.compile(
    rf"[\s,;]*+(?:(LEADING|TRAILING)\s+)?((?>{_OPERAND}))\s*BY(?![\w-])\s*({_OPERAND})", re.DOTALL
)
_TEXT_WORD = re.compile(rf"{LITERAL}|{WORD}|[,;](?!\s|$)|[^\s,;]")
_WORD = re.compile(WORD)
_GAP = r"(?:\s|[,;](?=\s))"


class Rule(NamedTuple):
    pattern: str
    new: str
    once_a_word: bool = False


Rules = tuple[Rule, ...]


@remembered(4096)
def parse_rules(text: str) -> Rules | None:
    """The rules of a REPLACING phrase, or None if it is not one."""
    rules = []
    position = 0
    while match := _RULE.match(text, position):
        side, old, new = match.groups()
        pattern = _pattern(old, side)
        if pattern:
            rules.append(Rule(pattern, _inner(new).replace("\n", " "), old.startswith("//")))
        position = match.end()
    return None if text[position:].strip(" \n,;") else tuple(rules)


def _inner(operand: str) -> str:
    if operand.startswith(("==", "//")):
        return operand[2:-2].strip()
    return operand.rstrip(",;")


def _pattern(operand: str, side: str | None) -> str:
    """Words match whole. So :TAG:, (TAG) and 'TAG', which end in no letter, match inside words."""
    old = _inner(operand)
    if operand.startswith("//"):
        return re.escape(old)
    words = _TEXT_WORD.findall(old)
    if not words:
        return ""
    pattern = ""
    previous_is_word = False
    for index, word in enumerate(words):
        is_word = bool(_WORD.match(word))
        if index:
            pattern += _GAP + ("++" if is_word and previous_is_word else "*+")
        pattern += re.escape(word)
        previous_is_word = is_word
    # No name starts or ends with a hyphen, so such an operand can only mean a part of one.
    if _WORD.match(words[0]) and side != "TRAILING" and not old.startswith("-"):
        pattern = WORD_START + pattern
    if previous_is_word and side != "LEADING" and not old.endswith("-"):
        pattern += WORD_END
    return pattern


def replace(text: str, rules: Rules) -> str:
    """Apply the first rule that matches at each place. Every line keeps its number."""
    if not rules:
        return text
    alternatives = [f"({rule.pattern})" for rule in rules]
    if any(quote in text for quote in QUOTES):
        alternatives.append(LITERAL)
    added = last_end = 0

    def substitute(match: re.Match[str]) -> str:
        nonlocal added, last_end
        if match.lastindex is None:
            return match[0]
        _, new, once_a_word = rules[match.lastindex - 1]
        if once_a_word and last_end and _WORD.fullmatch(text, last_end - 1, match.start()):
            return match[0]
        last_end = match.end()
        added += len(new)
        if added + len(text) > MOST_TEXT:
            raise OverLimit(f"REPLACING makes more than {MOST_TEXT >> 20} MiB of text.")
        return new + "\n " * match[0].count("\n")

    return re.sub("|".join(alternatives), substitute, text)


def nested(inner: Rules, outer: Rules) -> Rules:
    """The rules of a COPY inside a copybook. What one rule has put in, no other replaces, except
    for tags such as :TAG:, which could not stay.
    """
    tags = tuple(rule for rule in outer if not rule.pattern.startswith(WORD_START))
    return tuple(rule._replace(new=replace(rule.new, tags)) for rule in inner) + outer
