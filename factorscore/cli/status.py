"""Exit statuses."""

DONE = 0
FAILED = 1  # a rerun may succeed
BAD_INPUT = 2
NOT_MET = 3  # a gate failed
SIGNALLED = 128  # plus the signal's number
BROKEN_PIPE = SIGNALLED + 13
