"""What `show` gives back."""

import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from factorscore.results.displayable import Displayable


@dataclass(frozen=True)
class Subject:
    """One thing of that name: single facts about it, and tables."""

    kind: str
    name: str
    facts: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    def to_dict(self) -> dict[str, Any]:
        tables = {
            name: json.loads(rows.to_json(orient="records")) for name, rows in self.tables.items()
        }
        facts = json.loads(pd.Series(self.facts, dtype=object).to_json())
        return {"kind": self.kind, "name": self.name, "facts": facts, "tables": tables}


@dataclass(frozen=True)
class Profile(Displayable):
    """All that a result knows of a name. Printing it shows what `factorscore show` prints.

    Attributes
    ----------
    subjects : list
        One for each thing of that name, such as an aggregate and the domain named after it. Each
        has a `kind`, a `name`, a dict of `facts`, and a dict of DataFrames, `tables`.
    notes : list of str
        What the result cannot say.

    Examples
    --------
    >>> import factorscore as fs
    >>> fs.generate("planted", "corpus")
    >>> (subject,) = fs.show(fs.score("corpus", [(4, 2)]), "A", kind="program").subjects
    >>> subject.kind, len(subject.tables["paragraphs"]) == subject.facts["paragraphs"]
    ('program', True)
    """

    subjects: list[Subject]
    notes: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """What `factorscore show --json` prints.

        Returns
        -------
        dict
            `subjects` and `notes` in plain values, with each table as a list of rows.

        Examples
        --------
        >>> import factorscore as fs
        >>> fs.generate("planted", "corpus")
        >>> profile = fs.show(fs.score("corpus", [(4, 2)]), "A", kind="program")
        >>> profile.to_dict()["subjects"][0]["kind"]
        'program'
        """
        return {"subjects": [subject.to_dict() for subject in self.subjects], "notes": self.notes}
