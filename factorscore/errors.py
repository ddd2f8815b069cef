"""The two ways a run ends badly. Each message names the cause and the mend."""


class InputError(ValueError):
    """The arguments or the input are wrong. The command line exits with status 2."""


class RunError(RuntimeError):
    """The run could not finish, through no fault of its input. The command line exits with status 1."""
