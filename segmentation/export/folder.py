"""A folder of output, in which one run's files take the place of an earlier run's, all or none."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from segmentation.core import phrases
from segmentation.core.documents import (
    Document,
    PathLike,
    check_writable,
    flush,
    keep_access,
    scratch_beside,
    writing,
)
from segmentation.core.notices import SegmentationError

# What Finder and Explorer leave in any folder that they show.
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")


class Written(Document):
    """The SHA-256 of each file that a run wrote, by its path within the folder."""

    NOUN = "output"
    VERSION = 1

    files: dict[str, str]


class OutputFolder:
    """Where a command writes `names`: files, folders of files, or "." for all that the folder holds.

    Only files that are as an earlier run of the same command left them are replaced or removed.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("first.txt", "second.txt"):
    ...         with OutputFolder(folder, [name]).replacing() as staged:
    ...             _ = (staged / name).write_text("words")
    ...     [path.name for path in Path(folder).glob("*.txt")]
    ['second.txt']
    """

    def __init__(
        self,
        folder: PathLike,
        names: Sequence[str],
        *,
        inputs: Iterable[PathLike | None] = (),
        command: str = "fit",
    ) -> None:
        self.folder = Path(folder)
        self.paths = [self.folder / name for name in names]
        self._inputs = [Path(source) for source in inputs if source]
        self._record = self.folder / f".segmentation-{command}.json"

    def check(self) -> None:
        """Raise `SegmentationError` now if the files could not be written later. Changes nothing."""
        self._outgoing(self._earlier())

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Give an empty folder to write `names` in. They take their places when the block has finished."""
        # Files that were closed to other accounts must not be open to them while they are written.
        is_private = any(not path.stat().st_mode & stat.S_IROTH for path in self._outgoing(self._earlier()))
        work = scratch_beside(self._record)
        staged = work / "new"
        try:
            with writing(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                work.mkdir(mode=0o700 if is_private else 0o777)
                staged.mkdir()
                yield staged
                self._install(staged, work / "old")
        finally:
            shutil.rmtree(staged, ignore_errors=True)
            # Still there only if earlier files could not be put back, and then it must stay.
            with suppress(OSError):
                work.rmdir()

    def _earlier(self) -> dict[Path, str]:
        """The files that are as an earlier run left them, with their digests."""
        with writing(self.folder, make_folder=False):
            if not self._record.exists():
                return {}
        try:
            recorded = Written.load(self._record).files
        except SegmentationError as error:
            raise SegmentationError(
                f"{self._record}, the list of an earlier run's files, cannot be read; "
                "delete it, or choose another folder."
            ) from error
        earlier = {}
        # The names come from the folder, so a damaged record cannot point outside it.
        tops = {name.split("/")[0] for name in recorded}
        with writing(self.folder, make_folder=False):
            members = [member for member in self.folder.iterdir() if member.name in tops]
        for path in (path for member in members for path in _files_in(member)):
            digest = recorded.get(path.relative_to(self.folder).as_posix())
            with writing(path, make_folder=False):
                if digest and path.is_file() and not path.is_symlink() and _digest(path) == digest:
                    earlier[path] = digest
        return earlier

    def _outgoing(self, earlier: dict[Path, str]) -> list[Path]:
        """The earlier files that this run replaces or removes, provided that nothing else is in its way."""
        if os.path.isfile(self.folder):  # noqa: PTH113 (Path.is_file can raise)
            raise SegmentationError(f"{self.folder} is a file; name a folder to write in.")
        check_writable(self._record, called=self.folder)
        for path in self.paths:
            if source := self._input_at(path):
                raise SegmentationError(
                    f"Writing {path} would overwrite the input {source}; choose another place to write."
                    if path.exists()
                    else f"Writing {path} would add to the input {source}; choose another place to write."
                )
            if path.suffix and path != self.folder and path.is_dir():
                raise SegmentationError(f"{path} is a folder, so no file can take that name; choose another.")
        if foreign := [file for path in self.paths for file in self._others(path, earlier)]:
            names = phrases.listing([str(file.relative_to(self.folder)) for file in foreign], most=5)
            raise SegmentationError(
                f"{self.folder} holds {names}, which an earlier run did not write or which changed since; "
                f"move {'them' if len(foreign) > 1 else 'it'} away, or choose another folder."
            )
        # A member that was edited or is read by this run is the user's now, with all of its parts.
        members = {self.folder / path.relative_to(self.folder).parts[0] for path in earlier}
        free = [path for path in members if not self._input_at(path) and not self._others(path, earlier)]
        outgoing = sorted(file for member in free for file in _files_in(member) if file in earlier)
        for path in outgoing:
            check_writable(path)
        return outgoing

    def _others(self, member: Path, earlier: dict[Path, str]) -> list[Path]:
        with writing(member, make_folder=False):
            return [
                file
                for file in _files_in(member, follow=member == self.folder)
                if file not in earlier and file != self._record and not _is_clutter(file, member)
            ]

    def _input_at(self, path: Path) -> Path | None:
        """The input that is this path under any name, is inside it, or contains it."""
        for source in self._inputs:
            here, there = path.resolve(), source.resolve()
            with suppress(OSError):
                if here.is_relative_to(there) or there.is_relative_to(here) or here.samefile(there):
                    return source
        return None

    def _install(self, staged: Path, aside: Path) -> None:
        new = {self.folder / file.relative_to(staged): file for file in _files_in(staged)}
        digests = {path: _digest(file) for path, file in new.items()}
        # Looked at again, because the user may have edited a file while these were written.
        earlier = self._earlier()
        outgoing = self._outgoing(earlier)
        digests |= {path: earlier[path] for path in earlier.keys() - outgoing}
        record = staged / self._record.name
        names = {path.relative_to(self.folder).as_posix(): digest for path, digest in sorted(digests.items())}
        record.write_text(Written(files=names).to_json(), encoding="utf-8")
        # The record leaves last and arrives first: even a power cut leaves files of one run, all recorded.
        new = {self._record: record} | new
        if self._record.exists():
            outgoing.append(self._record)
        for path, file in new.items():
            flush(file)
            keep_access(path, file)
        moves = [(path, aside / path.relative_to(self.folder)) for path in outgoing]
        self._move_all([*moves, *((file, path) for path, file in new.items())], aside)
        for file in _files_in(aside):
            with suppress(OSError):
                _delete(file)
        for folder in {path.parent for path in outgoing} - {self.folder}:
            _remove_if_empty(folder)
        _remove_if_empty(aside)

    def _move_all(self, moves: list[tuple[Path, Path]], aside: Path) -> None:
        done: list[tuple[Path, Path]] = []
        try:
            for source, target in moves:
                with writing(source if target.is_relative_to(aside) else target, make_folder=False):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    source.replace(target)
                done.append((source, target))
        except BaseException:
            try:
                for source, target in reversed(done):
                    target.replace(source)
            except OSError as error:
                raise SegmentationError(
                    f"Could not write in {self.folder}, nor put its earlier files back "
                    f"({error.strerror or error}); take them from {aside}."
                ) from error
            for folder in (aside, *(path for path in self.paths if path != self.folder)):
                _remove_if_empty(folder)
            raise


def _files_in(path: Path, *, follow: bool = False) -> list[Path]:
    """The path itself or, for a folder, all below it. A link counts as a file unless told to follow it."""
    if path.is_dir() and (follow or not path.is_symlink()):
        return [file for child in sorted(path.iterdir()) for file in _files_in(child)]
    return [path] if path.is_symlink() or path.exists() else []


def _is_clutter(file: Path, member: Path) -> bool:
    """Whether it is something that readers of the folder pass over, such as a run's scratch files."""
    return file.name in _CLUTTER or any(part.startswith(".") for part in file.relative_to(member).parts)


def _digest(path: Path) -> str:
    found = path.stat()
    return _hashed(path.absolute(), (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))


# A run looks at the earlier files three times, and partitioned rows can be many gigabytes.
@lru_cache(maxsize=4096)
def _hashed(path: Path, _state: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _delete(file: Path) -> None:
    try:
        file.unlink()
    except PermissionError:
        # Windows does not delete a read-only file.
        file.chmod(stat.S_IWRITE)
        file.unlink()


def _remove_if_empty(folder: Path) -> None:
    """Remove a folder that holds nothing but empty folders."""
    with suppress(OSError):
        if not _files_in(folder):
            shutil.rmtree(folder)
