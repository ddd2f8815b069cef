"""Finding the file that a COPY statement names."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from factorscore.cobol.problems import OverLimit
from factorscore.cobol.source import files
from factorscore.cobol.source.files import Content, SourceFile

# A file of no known content may still be a copybook: a few clauses, or half a statement.
_PREFERENCE = {Content.COPYBOOK: 0, Content.OTHER: 1, Content.BMS: 2, Content.PROGRAM: 3}


class Found(NamedTuple):
    file: SourceFile
    content: Content
    rival: str | None  # a different file with as good a claim


def member_key(name: str) -> str:
    """What a file and the COPY statements that may name it have in common."""
    return name.replace("\\", "/").rpartition("/")[2].upper().partition(".")[0]


def by_member(sources: Iterable[SourceFile]) -> dict[str, list[SourceFile]]:
    members = defaultdict(list)
    for file in sources:
        members[member_key(file.name)].append(file)
    return dict(members)


class Library:
    """Every file of a tree and of the copybook folders. Files are read when first asked for."""

    def __init__(self, sources: Iterable[SourceFile], encoding: str) -> None:
        self.encoding = encoding
        self._members = by_member(sources)
        self._candidates = lru_cache(maxsize=None)(self._list_candidates)
        self.find = lru_cache(maxsize=16384)(self._find)

    def text(self, file: SourceFile) -> str:
        return files.read_text(file, self.encoding) or ""

    def _classify(self, file: SourceFile) -> Content:
        try:
            return files.classify(file.name, files.read_text(file, self.encoding))
        except (OSError, OverLimit):
            return Content.BINARY  # the file's own row in the problems table says why

    def _list_candidates(self, name: str) -> list[tuple[SourceFile, Content]]:
        wanted = PurePosixPath(name.replace("\\", "/"))
        candidates = []
        for file in self._members.get(member_key(name), ()):
            path = PurePosixPath(file.name.upper())
            if wanted.name in (path.name, path.stem) or wanted.stem == path.name:
                candidates.append((file, self._classify(file)))
        return [(file, content) for file, content in candidates if content in _PREFERENCE]

    def _find(self, name: str, library: str, folder: str) -> Found | None:
        """The best file for `COPY name OF library` in a file of this folder."""
        candidates = self._candidates(name)
        if len(candidates) < 2:
            return Found(*candidates[0], rival=None) if candidates else None
        wanted = PurePosixPath(library, name.replace("\\", "/"))
        ranked = sorted(
            (
                _rank(PurePosixPath(file.name.upper()), content, wanted, folder.upper()),
                file,
                content,
            )
            for file, content in candidates
        )
        rank, file, content = ranked[0]
        rivals = (other for other_rank, other, _ in ranked[1:] if other_rank == rank)
        rival = next((other.name for other in rivals if self.text(other) != self.text(file)), None)
        return Found(file, content, rival)


def _rank(path: PurePosixPath, content: Content, wanted: PurePosixPath, folder: str) -> tuple:
    """Lower is better: in the named library, a copybook, named exactly, then near the program."""
    library = wanted.parent.name
    in_library = not library or library in (path.parent.name, path.parent.suffix[1:])
    shared = len(set(path.parents) & set(PurePosixPath(folder, "_").parents))
    is_copybook_name = files.suffix(path.name) in files.COPYBOOK_SUFFIXES
    return (
        not in_library,
        _PREFERENCE[content],
        -shared,
        wanted.name != path.name,
        not is_copybook_name,
        len(path.parts),
    )
