"""Compiled kernels are reused exactly when their source and the processor are the same."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import factorscore
from factorscore.kernels.cache import UNUSED_DAYS

HELPER = """
from factorscore.kernels.jit import helper

@helper
def answer():
    return {}
"""
KERNELS = """
from factorscore.kernels.jit import inside, kernel
from {package}.inner import answer

@kernel
def middle():
    return answer()

_middle = inside(middle)

@kernel
def outer():
    return _middle()
"""
RUN = """
from numba.core.event import install_recorder
from {package}.outer import outer
with install_recorder("numba:compile") as compilations:
    print(outer(), "compiled" if compilations.buffer else "loaded")
"""


class Installation:
    """A copy of the package's compiler, with kernels that call a helper in another file."""

    def __init__(self, folder, package="factorscore.kernels.added"):
        self.site, self.cache, self.package = folder / "site", folder / "cache", package
        kernels = self.site / "factorscore/kernels"
        kernels.mkdir(parents=True)
        for name in ("__init__.py", "cache.py", "jit.py"):
            shutil.copy(Path(factorscore.__file__).parent / "kernels" / name, kernels)
        self.added = self.site / package.replace(".", "/")
        self.added.mkdir()
        (self.site / "factorscore/__init__.py").touch()
        (self.added / "__init__.py").touch()
        (self.added / "outer.py").write_text(KERNELS.format(package=package))
        self.upgrade(answer=1)

    def upgrade(self, answer):
        (self.added / "inner.py").write_text(HELPER.format(answer))

    def run(self, first="", **variables):
        usual = {"PYTHONPATH": str(self.site), "NUMBA_CACHE_DIR": str(self.cache)}
        done = subprocess.run(
            [sys.executable, "-B", "-c", first + RUN.format(package=self.package)],
            env=os.environ | usual | variables,
            cwd=self.site.parent,
            capture_output=True,
            text=True,
        )
        assert done.stderr == ""
        return done.stdout.strip()

    def folders(self):
        return set(self.cache.glob("*/*"))


@pytest.mark.parametrize("package", ["factorscore.kernels.added", "factorscore.elsewhere"])
def test_a_changed_helper_in_another_file_is_compiled_anew(tmp_path, package):
    installed = Installation(tmp_path, package)
    assert installed.run() == "1 compiled"
    assert installed.run() == "1 loaded"
    installed.upgrade(answer=2)
    assert installed.run() == "2 compiled"


def test_a_cached_kernel_loads_without_the_compilers_imports(tmp_path):
    installed = Installation(tmp_path)
    at_exit = "import atexit, sys; atexit.register(lambda: print('numba.np.linalg' in sys.modules))"
    assert installed.run(first=at_exit).split() == ["1", "compiled", "True"]
    assert installed.run(first=at_exit).split() == ["1", "loaded", "False"]


def test_each_processor_has_a_folder_until_it_goes_unused(tmp_path):
    installed = Installation(tmp_path)
    installed.run()
    (native,) = installed.folders()
    assert installed.run(NUMBA_CPU_NAME="generic") == "1 compiled"
    assert len(installed.folders()) == 2
    long_ago = time.time() - (UNUSED_DAYS + 1) * 24 * 3600
    for folder in installed.folders():
        os.utime(folder, (long_ago, long_ago))
    assert installed.run() == "1 loaded"
    assert installed.folders() == {native}


def test_a_zip_runs_without_a_home_and_uses_numbas_folder(tmp_path):
    installed = Installation(tmp_path)
    archive = shutil.make_archive(tmp_path / "package", "zip", installed.site)
    homeless = {"PYTHONPATH": archive, "HOME": os.devnull, "XDG_CACHE_HOME": ""}
    assert installed.run(**homeless, NUMBA_CACHE_DIR="") == "1 compiled"
    assert installed.run(**homeless) == "1 compiled"
    assert installed.run(**homeless) == "1 loaded"


def test_a_full_cache_does_not_stop_a_run(tmp_path):
    installed = Installation(tmp_path)
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    assert installed.run(first=no_room) == "1 compiled"
    assert installed.run() == "1 compiled"
    assert installed.run() == "1 loaded"


AHEAD = """
import factorscore as fs
from factorscore.kernels.ahead import call_later_kernels
fs.generate("bank", "bank")
fs.score("bank")
from factorscore.kernels.jit import _dispatchers
known = [len(kernel.signatures) for kernel in _dispatchers]
call_later_kernels()
print(known == [len(kernel.signatures) for kernel in _dispatchers])
"""


def test_all_that_is_compiled_ahead_is_what_a_default_run_needs(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", AHEAD], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "True"
