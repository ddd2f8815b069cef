"""Where compiled kernels are kept between runs.

numba stamps a kernel with its own file alone, though it holds the code of helpers from other files.
So each combination of source, compiler and processor gets a folder of its own.
"""

import hashlib
import os
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any, Self

import llvmlite.binding as llvm
import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

UNUSED_DAYS = 30  # after which a folder is deleted

_KERNELS = "factorscore.kernels"
_NUMBA_SETTINGS = ("CPU_NAME", "CPU_FEATURES", "ENABLE_AVX", "BOUNDSCHECK")
_config: Any = numba.config  # it makes its attributes as it is imported
_settings_lock = threading.Lock()


class Locator:
    """Tells numba where our kernels' cache is. numba's own choice ignores its setting in a zip."""

    def __init__(self, function: Callable, folder: Path) -> None:
        self._function = function
        self._folder = folder
        self._py_file = function.__code__.co_filename  # numba's warnings read this

    @classmethod
    def from_function(cls, function: Callable, source_file: str) -> Self | None:
        folder = cache_folder()
        if folder is None or not function.__module__.startswith("factorscore."):
            return None
        return cls(function, folder)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return _stamp(self._function.__module__)

    def get_disambiguator(self) -> str:
        return f"{self._function.__module__}-{self._function.__code__.co_firstlineno}"


class QuickCache(FunctionCache):
    """Loads a kernel without first importing all that numba can compile, which takes 0.2 s."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # the allocator is all that compiled kernels need
        return super().load_overload(sig, _Unrefreshed(target_context))


class _Unrefreshed:
    """numba's context, less that step. numba takes it by itself before it compiles anything."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


@contextmanager
def our_locator() -> Iterator[None]:
    """Functions that ask for a cache in here get ours. Those of other packages keep numba's."""
    with _settings_lock:
        before = _config.CACHE_LOCATOR_CLASSES
        others = before or "UserProvidedCacheLocator,InTreeCacheLocator,UserWideCacheLocator"
        _config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator,{others}"
        try:
            yield
        finally:
            _config.CACHE_LOCATOR_CLASSES = before


@cache
def cache_folder() -> Path | None:
    """The first folder that can be written, else one that a read-only image came with."""
    name = _folder_name()
    folders = [root / name for root in _roots()]
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder):
                _delete_unused(folder)
            return folder
    for folder in folders:
        if os.access(folder, os.R_OK | os.X_OK):
            return folder
    return None


def is_empty() -> bool:
    """Whether no kernel of this source has been kept for this processor."""
    folder = cache_folder()
    return folder is None or not any(folder.glob("*"))


def has_kernels_of(module: str) -> bool:
    """The name of each file has `Locator.get_disambiguator` in it."""
    folder = cache_folder()
    return folder is not None and any(folder.glob(f"*{module}-*"))


def _roots() -> Iterator[Path]:
    if _config.CACHE_DIR:
        yield Path(_config.CACHE_DIR, "factorscore-kernels")
    with suppress(RuntimeError):  # a user with no home
        user_caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        yield Path(user_caches, "factorscore-kernels")
    yield Path(__file__).parent / "__pycache__" / "factorscore-kernels"


def _folder_name() -> str:
    compiler = [sys.version, numba.__version__]
    settings = [getattr(_config, name) for name in _NUMBA_SETTINGS]
    processor = [llvm.get_process_triple(), llvm.get_host_cpu_name()]
    with suppress(RuntimeError):  # LLVM cannot list them on every platform
        processor.append(llvm.get_host_cpu_features().flatten())
    key = repr([_digest(resources.files(_KERNELS)), compiler, settings, processor])
    return hashlib.sha256(key.encode()).hexdigest()[:20]


@cache
def _stamp(module: str) -> str:
    """The source that a module's kernels can call, as it is when the module is imported."""
    package = _KERNELS if module.startswith(f"{_KERNELS}.") else "factorscore"
    return _digest(resources.files(package))


def _digest(folder: Traversable) -> str:
    digest = hashlib.sha256()
    for item in sorted(folder.iterdir(), key=lambda item: item.name):
        if item.name.endswith(".py"):
            digest.update(item.name.encode() + item.read_bytes())
        elif item.is_dir() and item.name != "__pycache__":
            digest.update(_digest(item).encode())
    return digest.hexdigest()


def _delete_unused(current: Path) -> None:
    with suppress(OSError):
        os.utime(current)
    oldest = time.time() - UNUSED_DAYS * 24 * 3600
    for folder in current.parent.iterdir():
        with suppress(OSError):  # another process may be deleting it too
            if folder != current and folder.stat().st_mtime < oldest:
                shutil.rmtree(folder)
