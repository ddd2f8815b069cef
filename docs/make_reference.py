"""Write commands.md and api.md from the code. A test fails when they are out of date."""

import argparse
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import factorscore as fs
from factorscore.cli.main import build_parsers

NOTICE = "`python docs/make_reference.py` writes it from the code."
# These take or give the package's own types, and serve its other layers.
INTERNAL = {"blocks", "census", "class_members", "side_table", "from_dict", "model_can"}


def commands_page() -> Iterator[str]:
    parser, commands = build_parsers()
    yield from (
        "# Commands",
        f"This page lists every command and option, as `factorscore COMMAND --help` does. {NOTICE}",
        "A command that takes `--scheduler` runs on this machine's threads by default, or on the "
        "scheduler in `DASK_SCHEDULER_ADDRESS` if that is set.",
        parser.epilog,
    )
    for name, command in commands.items():
        actions = list(command.options.values())
        arguments = [str(action.metavar) for action in actions if not action.option_strings]
        usage = " ".join(["factorscore", name, *arguments, "[options]"])
        yield from (f"## {name}", command.description, f"    {usage}")
        rows = [f"| `{spelling(action)}` | {as_cell(action.help)} |" for action in actions]
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def spelling(action: argparse.Action) -> str:
    value = f"{action.metavar or ''}{'...' if action.nargs in ('*', '+') else ''}"
    return " ".join([*action.option_strings, value]).strip()


def as_cell(text: str) -> str:
    return " ".join(text.replace("%%", "%").replace("|", "\\|").split())


def api_page() -> Iterator[str]:
    yield "# Python reference"
    yield (
        "This page describes every function and class that you can import from `factorscore`. "
        f"[Python](python.md) is the introduction. {NOTICE}"
    )
    for name in sorted(fs.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(fs, name)
        yield from describe(f"## {name}", name, thing)
        for member, value in public_members(thing):
            yield from describe(f"### {name}.{member}", member, value)


def public_members(thing: object) -> Iterator[tuple[str, object]]:
    if inspect.isclass(thing):
        for name, value in vars(thing).items():
            is_documented = inspect.isfunction(value) or isinstance(value, property)
            if is_documented and not name.startswith("_") and name not in INTERNAL:
                yield name, value


def describe(heading: str, name: str, thing: object) -> Iterator[str]:
    yield heading
    if inspect.isfunction(thing):
        yield textwrap.fill(
            f"{name}{signature(thing)}", 120, initial_indent="    ", subsequent_indent="        "
        )
    summary, *sections = re.split(r"^(\w[\w ]*)\n-+\n", inspect.getdoc(thing), flags=re.MULTILINE)
    yield summary.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        else:
            yield "\n".join([f"| {title} | Meaning |", "|---|---|", *item_rows(body)])


def signature(function: object) -> str:
    """Without annotations, since the docstring gives the types in words."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def item_rows(body: str) -> Iterator[str]:
    """numpydoc's items: `name : type` on a line, and its description indented below."""
    for first_line, description in re.findall(r"^(\S.*)\n?((?: .*\n?)*)", body, re.MULTILINE):
        name, _, kind = first_line.partition(" : ")
        label = f"`{name}`: {kind}" if kind else f"`{name}`"
        yield f"| {as_cell(label)} | {as_cell(description)} |"


def pages() -> dict[str, str]:
    parts = {"commands.md": commands_page(), "api.md": api_page()}
    return {name: "\n\n".join(page) + "\n" for name, page in parts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, "utf-8")
