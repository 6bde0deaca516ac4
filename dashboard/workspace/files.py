"""The workspace's uploads and downloads on disk. The folder may hold the user's own files as well.

Nothing is deleted for being unknown to the database: only what the database names, and old scratch files.
"""

import hashlib
import re
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from segmentation.core.documents import flush, scratch_beside
from segmentation.core.notices import SegmentationError

# Scratch files and downloads this old belong to no running request.
STALE_SECONDS = 3600

UPLOAD = "^[0-9a-f]{64}$"
_ID = re.compile(r"[0-9a-f]{16}")
_SCRATCH = re.compile(r"\.[0-9a-f]{16}\.part")
_DOWNLOAD = re.compile(r"[0-9a-f]{16}\.[a-z]+")


def new_id() -> str:
    return secrets.token_hex(8)


def is_upload(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(UPLOAD, name) is not None


def is_download(name: str) -> bool:
    return _DOWNLOAD.fullmatch(name) is not None


class Files:
    def __init__(self, folder: Path) -> None:
        self.uploads, self.exports = folder / "uploads", folder / "exports"
        for part in (folder, self.uploads, self.exports):
            part.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def receiving(self, stream: IO[bytes], name: str) -> Iterator[tuple[Path, str]]:
        """A scratch file that holds the whole stream, and the name to keep it under."""
        scratch, digest = scratch_beside(self.uploads / "upload"), hashlib.sha256()
        try:
            scratch.touch(mode=0o600)
            with scratch.open("wb") as out:
                while block := stream.read(1 << 20):
                    digest.update(block)
                    out.write(block)
            if not scratch.stat().st_size:
                raise SegmentationError(f"{name} is empty; choose a file with a header row and data.")
            flush(scratch)
            yield scratch, digest.hexdigest()
        finally:
            scratch.unlink(missing_ok=True)

    def count_uploads(self) -> int:
        return sum(is_upload(path.name) for path in self.uploads.iterdir())

    def remove_upload(self, file: str) -> bool:
        """False if it has to be tried again, as on Windows while the file is being read."""
        try:
            if is_upload(file):
                (self.uploads / file).unlink(missing_ok=True)
        except OSError:
            return False
        return True

    def remove_downloads(self, key: str) -> None:
        if _ID.fullmatch(key):
            _remove(self.exports / key, _SCRATCH, _DOWNLOAD)
            with suppress(OSError):
                (self.exports / key).rmdir()

    def remove_stale(self, keys: Iterable[str]) -> None:
        """Unfinished uploads, and the downloads of these analyses."""
        before = time.time() - STALE_SECONDS
        _remove(self.uploads, _SCRATCH, before=before)
        for key in filter(_ID.fullmatch, keys):
            _remove(self.exports / key, _SCRATCH, _DOWNLOAD, before=before)


def _remove(folder: Path, *names: re.Pattern[str], before: float = float("inf")) -> None:
    for path in folder.glob("*"):
        with suppress(OSError):
            if any(name.fullmatch(path.name) for name in names) and path.stat().st_mtime < before:
                path.unlink()
