"""What an extraction found, in numbers and in a few lines of text."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from factorscore.cobol.problems import GRAVE, Kind, Problem

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = 3
_LONGEST_EXAMPLE = 60
_MENDS = {
    Kind.MISSING_COPYBOOK.value: "Add their folders with `copybooks`.",
    Kind.UNDECODABLE_NAME.value: "Give the source's `encoding`.",
    Kind.UNDECIDED_DIRECTIVE.value: "Every branch was read; choose with `define`.",
}


@dataclass(frozen=True)
class Extraction:
    """The outcome of `factorscore.extract`. It stands for its folder wherever a path does.

    Attributes
    ----------
    source : str
        The tree that was read.
    out : Path
        The folder of tables.
    files, files_read : int
        The files in the tree, and those of them that were new or had changed.
    lines : int
        The lines of the programs' files, without their copybooks.
    programs, uses, classes : int
        How many of each were found.
    members : dict
        The number of fields in classes, by the reason that they were joined.
    problem_counts : dict
        The number of problems of each kind.

    Examples
    --------
    >>> import pathlib
    >>> import factorscore as fs
    >>> source = "PROGRAM-ID. PAY. DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9."
    >>> _ = pathlib.Path("pay.cbl").write_text(source + "\\nPROCEDURE DIVISION. ADD 1 TO N.")
    >>> fs.extract("pay.cbl", "tables").programs
    1
    """

    source: str
    out: Path
    files: int
    files_read: int
    lines: int
    programs: int
    uses: int
    classes: int
    members: dict[str, int]
    problem_counts: dict[str, int]
    _problem_lines: list[str] = field(repr=False)
    _where: str = field(default="listed in problems.parquet", repr=False)

    def __fspath__(self) -> str:
        return str(self.out)

    @property
    def grave_problems(self) -> int:
        """How many problems mean that uses are missing."""
        return sum(self.problem_counts.get(kind, 0) for kind in GRAVE)

    def table(self, name: str) -> "pd.DataFrame":
        """Read one of the tables.

        Parameters
        ----------
        name : str
            Such as "usage", "problems" or "links".

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> import pathlib
        >>> import factorscore as fs
        >>> source = "PROGRAM-ID. PAY. DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9."
        >>> _ = pathlib.Path("pay.cbl").write_text(source + "\\nPROCEDURE DIVISION. ADD 1 TO N.")
        >>> fs.extract("pay.cbl", "tables").table("usage")["access"].tolist()
        ['write']
        """
        import pandas as pd

        return pd.read_parquet(self.out / f"{name}.parquet")

    def to_dict(self) -> dict[str, object]:
        """The counts, as `factorscore extract --json` prints them.

        Returns
        -------
        dict

        Examples
        --------
        >>> import pathlib
        >>> import factorscore as fs
        >>> source = "PROGRAM-ID. PAY. DATA DIVISION. WORKING-STORAGE SECTION. 01 N PIC 9."
        >>> _ = pathlib.Path("pay.cbl").write_text(source + "\\nPROCEDURE DIVISION. ADD 1 TO N.")
        >>> fs.extract("pay.cbl", "tables").to_dict()["uses"]
        1
        """
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return public | {"out": str(self.out)}

    def __str__(self) -> str:
        lines = [
            f"{counted(self.programs, 'program')}, {counted(self.lines, 'line')}, "
            f"{counted(self.uses, 'use')}. Read {self.files_read:,} of "
            f"{counted(self.files, 'file')}."
        ]
        if self.members:
            reasons = ", ".join(f"{count:,} by {why}" for why, count in self.members.items())
            lines.append(
                f"{counted(self.classes, 'class')} of fields that programs share. "
                f"Fields joined: {reasons}."
            )
        else:
            lines.append("No field is shared between programs, so no factor can cross them.")
        if self.problem_counts:
            total = counted(sum(self.problem_counts.values()), "problem")
            lines += [f"{total}, {self._where}:", *self._problem_lines]
        return "\n".join(lines)


def counted(count: int, noun: str) -> str:
    ending = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else ending}"


def describe(problems: list[Problem]) -> list[str]:
    """A line for each kind, with its commonest subjects."""
    subjects: dict[str, Counter[str]] = {}
    for problem in problems:
        subjects.setdefault(problem.kind, Counter())[problem.subject or problem.file] += 1
    lines = []
    for kind, counts in subjects.items():
        examples = ", ".join(printable(name) for name, _ in counts.most_common(EXAMPLES))
        if len(counts) > EXAMPLES:
            examples += f" and {len(counts) - EXAMPLES:,} more"
        lines.append(f"{counts.total():>7,} {kind}: {examples}. {_MENDS.get(kind, '')}".rstrip())
    return lines


def printable(text: str, longest: int = _LONGEST_EXAMPLE) -> str:
    """Source text that cannot steer a terminal."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)
    return text if len(text) <= longest else text[: longest - 3] + "..."
