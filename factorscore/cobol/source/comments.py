"""Blanking what is not code, and is not known for it by column 7. Line numbers are kept."""

import re

from factorscore.cobol.source.text import LITERAL, find_words

_INLINE_COMMENT = re.compile(rf"({LITERAL})|\*>.*")
_SQL_BLOCK = re.compile(r"EXEC\s+SQL\s(?:(?!EXEC\s).)*?END-EXEC", re.DOTALL)
_SQL_COMMENT = re.compile(rf"({LITERAL})|(?<![\w-])--(?:(?!END-EXEC).)*|/\*.*?\*/")
_LISTING_CONTROL = re.compile(
    rf"\n ?(?:EJECT|SKIP[123]|TITLE {LITERAL}|\*(?:CONTROL|CBL) .*) ?\.?(?=\n|\Z)"
)
_IDENTIFICATION = re.compile(r"(?:PROGRAM|FUNCTION)-ID\b")
_ENTRY_WORDS = ("AUTHOR", "INSTALLATION", "DATE-", "SECURITY", "REMARKS")
_COMMENT_ENTRY = re.compile(
    r" ?(?:AUTHOR|INSTALLATION|DATE-(?:WRITTEN|COMPILED|MODIFIED)|SECURITY|REMARKS)(?![\w-])"
)
_NEXT_HEADER = re.compile(
    r" ?(?:(?:ENVIRONMENT|DATA|PROCEDURE|ID|IDENTIFICATION) DIVISION ?(?:\.|$|USING|RETURNING)"
    r"|[\w-]+ SECTION ?\.|(?:PROGRAM|FUNCTION)-ID|END (?:PROGRAM|FUNCTION) )"
)
_COPY = re.compile(r" ?(?:COPY|REPLACE) (?:\S+ ?\.$|==|\S+ REPLACING)")


def without_comments(text: str) -> str:
    if "*>" in text:
        lines = text.split("\n")
        text = "\n".join([_without_inline_comment(line) for line in lines])
    if "END-EXEC" in text and ("--" in text or "/*" in text):
        text = _SQL_BLOCK.sub(lambda block: _SQL_COMMENT.sub(r"\1", block[0]), text)
    text = _LISTING_CONTROL.sub("\n", "\n" + text)[1:]
    return _without_comment_entries(text)


def _without_inline_comment(line: str) -> str:
    return _INLINE_COMMENT.sub(r"\1", line).rstrip() if "*>" in line else line


def _without_comment_entries(text: str) -> str:
    """AUTHOR and its like hold free prose, which runs until the next header."""
    if not any(word in text for word in _ENTRY_WORDS):
        return text
    lines = text.split("\n")
    number = seen = 0
    for match in find_words(_IDENTIFICATION, text):
        number += text.count("\n", seen, match.start())
        seen = match.start()
        in_entry = False
        for index in range(number + 1, len(lines)):
            line = lines[index]
            if _NEXT_HEADER.match(line) or _COPY.match(line):
                break
            in_entry = in_entry or bool(_COMMENT_ENTRY.match(line))
            if in_entry:
                lines[index] = ""
    return "\n".join(lines)
