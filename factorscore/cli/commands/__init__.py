"""The commands: a module for each, and its name below.

A module's docstring is its line in the help. It has `add_options(parser)`, and `run(options)`,
which gives the exit status. Every module is imported to build the help, so it imports what is
heavy inside its functions.
"""

COMMANDS = (
    "demo",
    "extract",
    "score",
    "show",
    "export",
    "sweep",
    "compare",
    "report",
    "related",
    "map",
    "generate",
)
