"""Reading fixed-format COBOL into chunks of text, with its copybooks inlined."""

import re
from collections import Counter
from functools import cache
from itertools import takewhile
from pathlib import Path

Origin = tuple[str, int]  # copybook name ("" in the program itself), index of the chunk in it
Chunk = tuple[str, Origin]  # a run of non-blank text, or a separator period

CHUNK = re.compile(r"""\*>.*|\.(?=\s|$)|(?:"[^"\n]*"?|'[^'\n]*'?|\.(?!\s|$)|[^\s"'.])+""")
OPERAND = r"(==.*?==|//.*?//|\S+)"
REPLACEMENT = re.compile(rf"(?:(LEADING|TRAILING) )?{OPERAND} BY {OPERAND}")
CLAUSE = re.compile(r"(FILLER|PIC|PICTURE|REDEFINES|OCCURS|VALUES?|USAGE|COMP(-\d)?|BINARY|\.)$")


def read_chunks(path: Path, book: str = "") -> list[Chunk]:
    """Split columns 8-72 into chunks. Columns count bytes; a line with tabs is not cut at 72."""
    lines = [""]
    for raw in path.read_bytes().upper().splitlines():
        line = (raw.expandtabs() if b"\t" in raw else raw[:72]).decode("ascii", "replace")
        if line[6:7] == "-" and line[7:].lstrip()[:1] not in "\"'":
            lines[-1] = lines[-1].rstrip() + line[7:].lstrip()
        elif line[6:7] not in ("*", "/", "D"):
            lines.append(line[7:])
    texts = (t for t in CHUNK.findall("\n".join(lines)) if not t.startswith("*>"))
    return [(text, (book, index)) for index, text in enumerate(texts)]


def entry_name(text: str) -> str:
    return "FILLER" if CLAUSE.match(text) else text


def numbered(name: str, seen: Counter[str]) -> str:
    """Make a name unique: FILLER_1, FILLER_2, ...; NAME, NAME_2, ..."""
    seen[name] += 1
    return f"{name}_{seen[name]}" if seen[name] > 1 or name.rpartition(".")[2] == "FILLER" else name


class Library:
    """The copybooks under one root."""

    def __init__(self, root: Path) -> None:
        self.paths: dict[str, Path] = {}
        for path in sorted(root.rglob("*")):
            if path.suffix.lower() in (".cpy", ".inc", ".dcl", "") and path.is_file():
                self.paths.setdefault(path.name.upper(), path)
                self.paths.setdefault(path.stem.upper(), path)
        self.missing: Counter[str] = Counter()
        self.chunks = cache(lambda book: read_chunks(self.paths[book], book))
        self.class_names = cache(self._class_names)

    def _class_names(self, book: str) -> dict[int, str]:
        """Name each entry of a copybook as written there, by the index of its level number."""
        texts, seen = [text for text, _ in self.chunks(book)], Counter[str]()
        return {
            i: f"{self.paths[book].stem.upper()}.{numbered(entry_name(texts[i + 1]), seen)}"
            for i in range(len(texts) - 1)
            if texts[i].isdigit() and (i == 0 or texts[i - 1] == ".")
        }

    def expand(self, chunks: list[Chunk], inside: tuple[str, ...] = ()) -> list[Chunk]:
        """Inline COPY ... [REPLACING ...] and EXEC SQL INCLUDE."""
        out: list[Chunk] = []
        stream = iter(chunks)
        for chunk in stream:
            include = chunk[0] == "INCLUDE" and [c[0] for c in out[-2:]] == ["EXEC", "SQL"]
            if chunk[0] != "COPY" and not include:
                out.append(chunk)
                continue
            words = list(takewhile(("END-EXEC" if include else ".").__ne__, (text for text, _ in stream)))
            if include:
                del out[-2:]
            name = words[0].strip("\"'") if words else ""
            if name not in self.paths:
                self.missing[name] += 1
            elif (book := self.paths[name].name.upper()) not in inside:
                out += replace(self.expand(self.chunks(book), (*inside, book)), " ".join(words))
        return out


def replace(chunks: list[Chunk], clause: str) -> list[Chunk]:
    """Apply one-word REPLACING operands; //X//, (X) and :X: also match part of a word."""
    patterns, substitutes = [], []
    for side, old, new in REPLACEMENT.findall(clause):
        partial = old[0] == "/" or old.strip("= ")[:1] in "(:"
        left = "" if partial or side == "TRAILING" else r"(?<![\w-])"
        right = "" if partial or side == "LEADING" else r"(?![\w-])"
        patterns.append(f"({left}{re.escape(old.strip('=/ '))}{right})")
        substitutes.append(new.strip("=/ "))
    if not patterns:
        return chunks
    pattern = re.compile("|".join(patterns))
    return [(pattern.sub(lambda m: substitutes[(m.lastindex or 1) - 1], t), o) for t, o in chunks]
