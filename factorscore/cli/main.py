"""The entry point: parse, run a command, and turn how it ended into an exit status."""

import io
import logging
import shlex
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout
from importlib import import_module
from types import ModuleType
from typing import NoReturn

from factorscore.cli.commands import COMMANDS
from factorscore.cli.config import with_configs
from factorscore.cli.imports import start_importing
from factorscore.cli.parser import Parser
from factorscore.cli.process import Process, Stopped
from factorscore.cli.spelling import as_flags
from factorscore.cli.status import BAD_INPUT, BROKEN_PIPE, DONE, FAILED, SIGNALLED
from factorscore.cli.streams import write_error, write_out
from factorscore.display.text import printable
from factorscore.errors import InputError, RunError, without_secrets
from factorscore.version import VERSION


def main() -> NoReturn:
    process = Process()
    start_importing()
    # Libraries log tracebacks, and URLs with credentials. We say what went wrong ourselves.
    logging.disable()
    process.exit(run(sys.argv[1:]))


def run(arguments: Sequence[str]) -> int:
    try:
        return _run_command(arguments)
    except InputError as error:
        return _fail(_respelt(error, arguments), BAD_INPUT)
    except RunError as error:
        return _fail(_respelt(error, arguments), FAILED)
    except MemoryError:
        return _fail(
            "Out of memory. Use --workers with --memory-limit, which spill to disk, or a cluster.",
            FAILED,
        )
    except Stopped as stopped:
        Stopped.handled = True
        return _fail("Stopped. With --out, the same command resumes.", SIGNALLED + stopped.args[0])
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return BROKEN_PIPE
    except Exception:
        write_error(without_secrets(traceback.format_exc()))
        return _fail(
            "This is a fault in factorscore. Please report it, with the lines above.", FAILED
        )


def _run_command(arguments: Sequence[str]) -> int:
    parser, commands = build_parsers()
    try:
        with redirect_stdout(io.StringIO()) as printed:  # argparse would hide a failed write
            flags = vars(parser.parse_args(arguments or ["--help"]))
    except SystemExit:  # it has printed the help or the version
        write_out(printed.getvalue())
        return DONE
    name = flags.pop("command")
    options = with_configs(commands[name], flags)
    options["command_line"] = shlex.join(["factorscore", *map(without_secrets, arguments)])
    return _module(name).run(options)


def build_parsers() -> tuple[Parser, dict[str, Parser]]:
    """The whole command line's parser, and each command's by name."""
    parser = Parser(
        prog="factorscore",
        description="Find the aggregates of a legacy code base, the programs that own them and "
        "the domains to migrate first, and say how far to trust each answer.",
        epilog="Exit status: 0 done, 1 the run failed, 2 bad arguments or input, "
        "3 a requirement was not met or an alarm was raised.",
    )
    parser.add_argument("--version", action="version", version=f"factorscore {VERSION}")
    group = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    commands = {}
    for name in COMMANDS:
        module = _module(name)
        commands[name] = group.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_options(commands[name])
    return parser, commands


def _module(command: str) -> ModuleType:
    return import_module(f"factorscore.cli.commands.{command}")


def _respelt(error: Exception, arguments: Sequence[str]) -> str:
    """In the command's own options, and in those of `score`, on which any message may advise."""
    _, commands = build_parsers()
    options = commands["score"].options
    if arguments and arguments[0] in commands:
        options = options | commands[arguments[0]].options
    return as_flags(str(error), options, typed=arguments)


def _fail(message: str, status: int) -> int:
    write_error(f"factorscore: {printable(without_secrets(message))}\n")
    return status
