"""What JCL, IDCAMS and CSD statements say about the dataset behind a program's file name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from factorscore.cobol.source.text import unquoted

_STATEMENT = re.compile(r"//(\S*) +(\S+) *(.*)")
_OPERANDS = re.compile(r"(?:'[^']*'?|[^ '])*")
_OPTION = re.compile(r"([\w#@$.]+)=('[^']*'|\([^()]*\)|[^,]*)")
_RUN = re.compile(r"\bRUN\s+PROG(?:RAM)?\s*\(\s*([\w#@$-]+)")
_DEFINE = re.compile(r"\bDEF(?:INE)?[\s-]+(\w+)[\s-]*\(")
_ATTRIBUTE = re.compile(r"(\w+) *\( *([^()\s]+) *\)")
_IMS_REGION = "DFSRRC00"


class Step(NamedTuple):
    """An EXEC statement, or the PROC statement that starts a procedure."""

    procedure: str  # the one that the step is in, or ""
    name: str
    program: str  # or ""
    invokes: str  # a procedure, or ""
    symbols: dict[str, str]
    datasets: dict[str, str]  # by DD name, or by STEP.DD for an override


class Definition(NamedTuple):
    kind: str  # "file" (of CICS), "transaction", or "alias" (a path or index over a cluster)
    name: str
    target: str


def read_steps(text: str, member: str) -> list[Step]:
    steps: list[Step] = []
    symbols: dict[str, str] = {}
    procedure = ""
    for label, verb, operands in _statements(text.upper()):
        options = {key: unquoted(value) for key, value in _OPTION.findall(operands)}
        if verb == "SET":
            symbols |= options
        elif verb == "PROC":
            procedure = label or member
            symbols |= options
        elif verb == "PEND":
            procedure = ""
        elif verb == "EXEC":
            program = _program(options)
            invokes = "" if program else options.get("PROC", operands.partition(",")[0])
            steps.append(Step(procedure, label, program, invokes, symbols | options, {}))
        elif verb == "RUN" and steps and steps[-1].program:
            steps[-1] = steps[-1]._replace(program=operands)
        elif verb == "DD" and steps and label:
            dataset = options.get("DSN") or options.get("DSNAME")
            if dataset:
                steps[-1].datasets[label] = dataset
    return steps


def _program(options: dict[str, str]) -> str:
    program = options.get("PGM", "")
    parameters = options.get("PARM", "").strip("()").split(",")
    return unquoted(parameters[1]) if program == _IMS_REGION and parameters[1:] else program


def _statements(text: str) -> Iterator[tuple[str, str, str]]:
    """Label, verb and operands. Db2's RUN PROGRAM, in a step's input, counts as a statement."""
    lines = (line[:71] for line in text.split("\n") if not line.startswith("//*"))
    for line in lines:
        match = _STATEMENT.match(line)
        if match:
            operands = _without_remark(match[3])
            while operands.endswith(",") and (more := next(lines, "")).startswith("// "):
                operands += _without_remark(more[2:].lstrip())
            yield match[1], match[2], operands
        elif run := _RUN.search(line):
            yield "", "RUN", run[1]


def _without_remark(text: str) -> str:
    match = _OPERANDS.match(text)
    return match[0] if match else ""


def read_definitions(text: str) -> list[Definition]:
    """DEFINE statements, in a CSD listing or in a job's input."""
    lines = [line[:72] for line in text.upper().split("\n") if not line.startswith(("*", "//"))]
    _, *parts = _DEFINE.split("\n".join(lines))
    definitions = []
    for kind, body in zip(parts[::2], parts[1::2], strict=True):
        attributes = dict(reversed(_ATTRIBUTE.findall(f"{kind}({body}")))
        name = attributes.get(kind) or attributes.get("NAME", "")
        base = attributes.get("PATHENTRY") or attributes.get("RELATE")
        if kind == "FILE" and "DSNAME" in attributes:
            definitions.append(Definition("file", name, attributes["DSNAME"]))
        elif kind == "TRANSACTION" and "PROGRAM" in attributes:
            definitions.append(Definition("transaction", name, attributes["PROGRAM"]))
        elif base:
            definitions.append(Definition("alias", unquoted(name), unquoted(base)))
    return definitions
