"""What an output folder remembers, so that a rerun reads only what changed."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import locket
import msgspec

from factorscore.cobol.batches import Batch, Receipt
from factorscore.cobol.digests import digest
from factorscore.cobol.options import Options
from factorscore.cobol.source.files import SourceFile
from factorscore.cobol.source.library import by_member
from factorscore.errors import InputError

FOLDER = ".extract"
_MANIFEST = "manifest.json"
_LOCK = "lock"


@dataclass
class _Known:
    stamp: str
    batch: str
    batch_size: int
    members: list[str]
    candidates: int  # a digest of every file that those copybook names could mean


@dataclass
class _Manifest:
    key: int
    files: dict[str, _Known] = field(default_factory=dict)


class State:
    """A file's facts hold while it, and each file that its COPY statements could mean, stay put."""

    def __init__(self, folder: Path, library: list[SourceFile], options: Options) -> None:
        self.folder = folder
        self._members = {key: digest(*files) for key, files in by_member(library).items()}
        self._manifest = _load(folder / _MANIFEST, _key(options))
        self.listing = self.scratch("listing")
        self.listing.write_bytes(msgspec.json.encode(library))

    def scratch(self, suffix: str) -> Path:
        return self.folder / f"{uuid.uuid4().hex}.{suffix}"

    def new_batch(self) -> Batch:
        return Batch(self.folder, uuid.uuid4().hex)

    def changed(self, sources: list[SourceFile]) -> list[SourceFile]:
        """The files to read. What is known of them, and of files that are gone, is forgotten."""
        before = self._manifest.files
        sizes = {known.batch: known.batch_size for known in before.values()}
        stored = {name for name, size in sizes.items() if Batch(self.folder, name).size() == size}
        self._manifest.files = {}
        for source in sources:
            known = before.get(source.name)
            if known is None or known.stamp != source.stamp or known.batch not in stored:
                continue
            if known.candidates == self._candidates(known.members):
                self._manifest.files[source.name] = known
        return [source for source in sources if source.name not in self._manifest.files]

    def add(self, batch: Batch, sources: Iterable[SourceFile], receipt: Receipt) -> None:
        for source in sources:
            members = receipt.members.get(source.name, [])
            self._manifest.files[source.name] = _Known(
                stamp=source.stamp if source.name in receipt.members else "",
                batch=batch.name,
                batch_size=receipt.size,
                members=members,
                candidates=self._candidates(members),
            )

    def batches(self) -> dict[Batch, set[str]]:
        """Each batch, with the files whose facts in it still hold."""
        batches: dict[Batch, set[str]] = {}
        for name, known in sorted(self._manifest.files.items()):
            batches.setdefault(Batch(self.folder, known.batch), set()).add(name)
        return batches

    def save(self) -> None:
        """Store the manifest, and remove whatever it does not need."""
        written = self.scratch("json")
        written.write_bytes(msgspec.json.encode(self._manifest))
        written.replace(self.folder / _MANIFEST)
        needed = {batch.name for batch in self.batches()}
        for path in self.folder.iterdir():
            if path.name not in (_MANIFEST, _LOCK) and path.stem not in needed:
                remove(path)

    def _candidates(self, members: list[str]) -> int:
        return digest(*(self._members.get(member) for member in members))


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def locked(out: Path) -> Iterator[Path]:
    """The folder of the state, for this run alone."""
    folder = out / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    lock = locket.lock_file(str(folder / _LOCK), timeout=0)
    try:
        lock.acquire()
    except locket.LockError:
        raise InputError(f"Another extraction is writing to {out}. Wait for it to end.") from None
    try:
        yield folder
    finally:
        lock.release()


def _key(options: Options) -> int:
    """Facts depend on these options, and on the code that read them."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    return digest(options.encoding, options.only, options.define, *code)


def _load(path: Path, key: int) -> _Manifest:
    try:
        manifest = msgspec.json.decode(path.read_bytes(), type=_Manifest)
    except (FileNotFoundError, msgspec.DecodeError):
        return _Manifest(key)
    return manifest if manifest.key == key else _Manifest(key)
