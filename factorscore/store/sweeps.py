"""Storing a sweep beside a result, where the report finds it."""

from collections.abc import Callable

from factorscore.display.pictures import sweep_picture
from factorscore.io.locations import reporting
from factorscore.results.sweep import Sweep
from factorscore.store.directory import CHECK_ACCESS
from factorscore.store.folder import SWEEP, Folder, to_json
from factorscore.store.writing import storing


def prepare_for_sweep(folder: Folder) -> Callable[[Sweep], None]:
    """Refuse a folder that will not do. Gives the function that stores the sweep."""
    folder.check_ours()
    with reporting(f"Cannot write to {folder.name}", CHECK_ACCESS):
        folder.make_folder("")

    def store(sweep: Sweep) -> None:
        with storing(folder):
            folder.replace(SWEEP, to_json(sweep.to_dict()).encode())
            folder.replace("sweep.png", sweep_picture(sweep, "png"))

    return store
