"""The dataset behind a program's name for a file, by the tree's JCL and CSD."""

import re
from collections import defaultdict
from typing import NamedTuple

from factorscore.cobol.estate import Estate, Program
from factorscore.cobol.source.jcl import Step
from factorscore.cobol.source.library import member_key

_SYMBOL = re.compile(r"(?<!&)&([\w#@$]+)\.?")
_GENERATION = re.compile(r"\([-+]?\d+\)$")
_DEEPEST_PROCEDURE = 15  # JCL's own limit
_MOST_STEPS = 255  # likewise
# Names that say nothing of what a file holds.
_GENERIC = re.compile(
    r"(?:SYS\w*|SORT\w*|DD|IN|INP|INPUT|OUT|OUTP|OUTPUT|IO|WORK|WRK|WK|TEMP|TMP|SCRATCH|DUMMY"
    r"|PRINT|PRINTER|PRT|PRN|REPORT|RPT|LIST|LISTING|DISK|TAPE|DATA|KEYBOARD|DISPLAY|NULLFILE|)"
    r"[-_]?(?:IN|OUT)?[-_]?(?:FILE|FIL|DD|DATA|F)?[-_]?\d*(?:\.(?:TXT|DAT|CSV|TMP))?"
    r"|.*\.TMP|/DEV/.*"
)


class Dataset(NamedTuple):
    name: str
    is_certain: bool  # JCL or CSD names it; otherwise `name` is the program's own word

    @property
    def is_generic(self) -> bool:
        if self.is_certain:
            return bool(_GENERIC.fullmatch(self.name.rpartition(".")[2]))
        return bool(_GENERIC.fullmatch(self.name) or _GENERIC.fullmatch(self.name.split("/")[-1]))


class Datasets:
    def __init__(self, estate: Estate) -> None:
        self._estate = estate
        self._defined: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._procedures: dict[str, list[Step]] = {}
        self._of_program: dict[Program, dict[str, set[str]]] = {}
        self._of_name: dict[str, set[str]] = defaultdict(set)
        self._earlier: dict[tuple[str, str], str] = {}  # by job, and STEP.DD
        for source in estate.sources:
            for kind, name, target in source.facts.definitions:
                self._defined[kind, name].add(target)
            for name in {step.procedure for step in source.facts.steps} - {""}:
                steps = [step for step in source.facts.steps if step.procedure == name]
                self._procedures.setdefault(name, steps)
        self._run_jobs()
        self._pass_to_callees()

    def resolve(self, program: Program, kind: str, name: str) -> list[Dataset]:
        """Without JCL for the program, a name counts that means one dataset wherever it is used."""
        if kind == "cics-file":
            names = self._defined.get(("file", name))
        else:
            names = self._of_program.get(program, {}).get(name)
        if not names and not Dataset(name, is_certain=False).is_generic:
            elsewhere = self._of_name.get(name, set()) | self._defined.get(("file", name), set())
            names = elsewhere if len(elsewhere) == 1 else None
        if not names:
            return [Dataset(name, is_certain=False)]
        return [Dataset(base, is_certain=True) for base in sorted(set(map(self._base, names)))]

    def program_of(self, transaction: str) -> str | None:
        return min(self._defined.get(("transaction", transaction), ()), default=None)

    def _base(self, name: str) -> str:
        """The cluster under a path, which lies over an alternate index."""
        for _ in range(2):
            name = min(self._defined.get(("alias", name), [name]))
        return name

    def _run_jobs(self) -> None:
        self._invoked: set[str] = set()
        for source in self._estate.sources:
            self._job = member_key(source.facts.name)
            for step in source.facts.steps:
                if not step.procedure:
                    self._steps_left = _MOST_STEPS
                    self._run(step, step.symbols, depth=0)
        for name in sorted(self._procedures.keys() - self._invoked):
            self._job = name
            for step in self._procedures[name]:
                self._steps_left = _MOST_STEPS
                self._run(step, step.symbols, depth=0)

    def _run(self, step: Step, symbols: dict[str, str], depth: int) -> None:
        self._steps_left -= 1
        if self._steps_left < 0 or depth > _DEEPEST_PROCEDURE:
            return
        self._invoked.add(step.invokes)
        for index, inner in enumerate(self._procedures.get(step.invokes, ())):
            datasets = dict(inner.datasets)
            for label, dataset in step.datasets.items():
                target, _, name = label.rpartition(".")
                if target == inner.name or (not target and index == 0):
                    datasets[name] = dataset
            given = {key: _filled(value, symbols) for key, value in inner.symbols.items()}
            self._run(inner._replace(datasets=datasets), given | symbols, depth + 1)

        program = self._estate.callee(_filled(step.program, symbols))
        for name, written in step.datasets.items() if step.program else ():
            dataset = _GENERATION.sub("", _filled(written, symbols))
            if dataset.startswith("*."):  # refers back to an earlier step
                dataset = self._earlier.get((self._job, dataset[2:]), f"{self._job}:{dataset}")
            elif dataset.startswith("&"):  # lasts only as long as its job
                dataset = f"{self._job}:{dataset}"
            self._earlier[self._job, f"{step.name}.{name}"] = dataset
            if program:
                self._of_name[name].add(dataset)
                self._of_program.setdefault(program, {}).setdefault(name, set()).add(dataset)

    def _pass_to_callees(self) -> None:
        """A subprogram opens the files of the step that its caller runs in."""
        callees: dict[Program, set[Program | None]] = {}
        for main, datasets in [(main, dict(own)) for main, own in self._of_program.items()]:
            seen = {main}
            waiting = [main]
            while waiting:
                caller = waiting.pop()
                if caller not in callees:
                    names = {link.target for link in caller.facts.links if link.kind == "call"}
                    callees[caller] = {self._estate.callee(name, caller) for name in names}
                for callee in filter(None, callees[caller] - seen):
                    seen.add(callee)
                    waiting.append(callee)
                    known = self._of_program.setdefault(callee, {})
                    for name, values in datasets.items():
                        known[name] = known.get(name, set()) | values


def _filled(text: str, symbols: dict[str, str]) -> str:
    """Two passes, since a symbol's value may hold another."""
    for _ in range(2):
        text = _SYMBOL.sub(lambda match: symbols.get(match[1], match[0]), text)
    return text
