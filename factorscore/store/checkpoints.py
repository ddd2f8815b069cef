"""Finished fits, kept for any later run with the same input and settings."""

import hashlib
import io
import json
import zipfile
from pathlib import Path

from factorscore.corpus.blocks import Blocks
from factorscore.models.fits import Factors, Fit, Summary
from factorscore.pipeline.fitting import Checkpoints
from factorscore.pipeline.settings import Settings
from factorscore.runtime.base import Runtime
from factorscore.runtime.graph import Node, PerBlock, call, each
from factorscore.store.folder import Folder
from factorscore.store.packing import pack_fit, unpack_fit
from factorscore.store.writing import storing

PIECE_BYTES = 8_000_000  # Dask warns of a graph of over 10 MB


class StoredFits(Checkpoints):
    """They pass through the client a block at a time, so workers need not see the folder."""

    def __init__(
        self, folder: Folder, run: str, runtime: Runtime, blocks: Blocks, settings: Settings
    ) -> None:
        self._folder = folder
        self._run = run
        self._runtime = runtime
        self._blocks = len(blocks.chunks)
        self._key = _key(blocks, settings)
        self._finished: dict[str, str] = {}  # a fit's name, and its files' path without the ending
        for file in folder.files():
            _, found, name = file.partition(f"/fits/{self._key}-")
            if found and name.endswith(".json"):
                self._finished[name.removesuffix(".json")] = file.removesuffix(".json")
        if self._finished:
            runtime.progress.say(
                f"Resuming: {len(self._finished)} finished fits are kept in {folder.name}"
            )

    def load(self, name: str) -> Fit | None:
        if name not in self._finished:
            return None
        stem = self._finished[name]
        factors = PerBlock[Factors]()
        try:
            summary = Summary.from_dict(json.loads(self._folder.read(f"{stem}.json")))
            for block in range(self._blocks):
                packed = self._folder.read(f"{stem}-{block}.npz")
                if zipfile.ZipFile(io.BytesIO(packed)).testzip():
                    return None
                factors.append(self._send(packed, placement=block / self._blocks))
        except (OSError, ValueError, zipfile.BadZipFile):
            return None  # cut short by the crash, or just cleared away by its own run
        return Fit(summary, factors)

    def _send(self, packed: bytes, placement: float) -> Node[Factors]:
        """As the arguments of tasks, since scattered data would die with its worker."""
        pieces: list[Node[bytes]] = []
        for start in range(0, len(packed), PIECE_BYTES):
            piece = packed[start : start + PIECE_BYTES]
            pieces += self._runtime.keep([call(bytes, piece, name="fit", placement=placement)])
        return self._runtime.keep([call(unpack_fit, pieces, placement=placement)])[0]

    def save(self, name: str, fit: Fit) -> None:
        stem = f"{self._run}/fits/{self._key}-{name}"
        for block, packed in enumerate(self._runtime.stream(each(pack_fit, fit.factors))):
            self._write(f"{stem}-{block}.npz", packed)
        self._write(f"{stem}.json", json.dumps(fit.summary.to_dict()).encode())

    def _write(self, inner: str, content: bytes) -> None:
        with storing(self._folder):
            self._folder.make_folder(inner.rpartition("/")[0])
            with self._folder.create(inner, durable=False) as stream:
                stream.write(content)


def _key(blocks: Blocks, settings: Settings) -> str:
    """Changes with the input, its blocks, any setting, and our own code."""
    digest = hashlib.sha256(repr((blocks.block_fingerprints, settings.to_dict())).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
