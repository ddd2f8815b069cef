"""The entry point: parse, run a command, and turn how it ended into an exit status."""

import atexit
import logging
import os
import signal
import sys
import threading
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from factorscore.cli.arguments import build_parsers
from factorscore.cli.config import with_config
from factorscore.cli.memory import return_freed_memory
from factorscore.cli.spelling import as_flags
from factorscore.display.text import printable
from factorscore.errors import InputError, RunError, without_secrets

FAILED, BAD_INPUT = 1, 2
_MODULES = dict.fromkeys(("demo", "score", "sweep", "generate"), "fitting")


class Stopped(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. Its argument is the signal."""

    handled = False

    def __del__(self) -> None:
        """One that is raised inside a finaliser, or in a library that swallows it, comes again."""
        if not Stopped.handled:
            threading.Timer(0.05, os.kill, (os.getpid(), self.args[0])).start()


def main() -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.unraisablehook = lambda lost: (
        None if lost.exc_type is Stopped else sys.__unraisablehook__(lost)
    )
    return_freed_memory()
    logging.disable()  # libraries log tracebacks, and URLs with credentials; we say what went wrong ourselves
    status = run(sys.argv[1:])
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    # An ordinary exit would wait for tasks that still run on threads. Temporary files must go all the same.
    atexit._run_exitfuncs()
    os._exit(status)


def run(arguments: Sequence[str]) -> int:
    try:
        parser, commands = build_parsers()
        flags = vars(parser.parse_args(arguments or ["--help"]))
        name = flags.pop("command")
        options = with_config(commands[name], flags)
        return getattr(import_module(f"factorscore.cli.{_MODULES.get(name, 'reading')}"), name)(
            options, arguments
        )
    except InputError as error:
        return _fail(error, BAD_INPUT)
    except RunError as error:
        return _fail(error, FAILED)
    except MemoryError:
        return _fail(
            "Out of memory. Use --workers with --memory-limit, which spill to disk, or a cluster.",
            FAILED,
        )
    except Stopped as stopped:
        Stopped.handled = True
        return _fail("Stopped. With --out, the same command resumes.", 128 + stopped.args[0])
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return 128 + 13
    except Exception:
        sys.stderr.write(without_secrets(traceback.format_exc()))
        return _fail(
            "This is a fault in factorscore. Please report it, with the lines above.", FAILED
        )


def _stop(number: int, frame: object) -> NoReturn:
    raise Stopped(number)


def _fail(message: object, status: int) -> int:
    options = {name for command in build_parsers()[1].values() for name in command.options}
    text = as_flags(without_secrets(message), options)
    print(f"factorscore: {printable(text)}", file=sys.stderr)
    return status
