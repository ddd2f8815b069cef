"""When the command collects garbage. Python's own pace adds a tenth to importing and compiling."""

import gc

WHILE_IMPORTING, WHILE_WORKING = 1_000_000, 50_000  # new objects between collections


def start_importing() -> None:
    gc.set_threshold(WHILE_IMPORTING)


def finish_importing() -> None:
    """What the imports made stays for good, so no collection need visit it."""
    if gc.get_threshold()[0] == WHILE_IMPORTING:
        gc.freeze()
        gc.set_threshold(WHILE_WORKING)
