"""What users keep: files written atomically, and versioned JSON that is checked when read."""

import errno
import json
import os
import re
import secrets
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationError

from segmentation.core.notices import SegmentationError

PathLike = str | os.PathLike[str]
Fields = dict[str, Any]
# For each earlier version of a document, the step that turns its JSON fields into those of the next.
Migrations = Mapping[int, Callable[[Fields], Fields]]

# Lists, objects and keys in one document. A column needs some 35, and a table has 5,000 at most.
MOST_PARTS = 300_000


@contextmanager
def writing(target: Path, *, make_folder: bool = True) -> Iterator[None]:
    """Make the folder that `target` goes in, and explain any failure to write there."""
    try:
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            remedy = "free some space, or choose another disk"
        elif os.path.isfile(target):  # noqa: PTH113 (Path.is_file can raise)
            remedy = "close it if it is open in Excel or another program, or choose another place"
        else:
            remedy = "choose a folder that you can write to"
        raise SegmentationError(f"Could not write {target} ({error.strerror or error}); {remedy}.") from error


def check_writable(target: Path, *, called: Path | None = None) -> None:
    """Raise `SegmentationError` if no file could take this place. Changes nothing."""
    with writing(called or target, make_folder=False):
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "a device or a pipe"
            raise SegmentationError(f"{target} is {kind}, so no file can take that name; choose another.")
        # On Windows this fails while a spreadsheet has the file open.
        if os.access(target, os.W_OK):
            target.open("rb+").close()
        nearest = next(path for path in (target, *target.absolute().parents) if path.parent.exists())
        probe = scratch_beside(nearest)
        probe.touch()
        probe.unlink()


def scratch_beside(target: Path) -> Path:
    return target.parent / f".{secrets.token_hex(8)}.part"


def flush(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def keep_access(old: Path, new: Path) -> None:
    """Give a file the owner, group and mode of the one that it will replace, as far as the system allows."""
    if not old.exists():
        return
    found = old.stat()
    if hasattr(os, "chown"):
        for owner, group in ((-1, found.st_gid), (found.st_uid, -1)):
            with suppress(OSError):
                os.chown(new, owner, group)
    # Some network and USB drives have no modes.
    with suppress(OSError):
        new.chmod(stat.S_IMODE(found.st_mode))


@contextmanager
def atomically(target: Path) -> Iterator[Path]:
    """Give a scratch path that takes the place of `target` only once the block has finished."""
    scratch = scratch_beside(target)
    try:
        if target.exists():
            scratch.touch(mode=0o600)
        yield scratch
        flush(scratch)
        keep_access(target, scratch)
        scratch.replace(target)
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """`atomically`, for a path that the user has named. A link stays, and leads to the new file."""
    check_writable(Path(path))
    with writing(Path(path)), atomically(Path(os.path.realpath(path))) as scratch:
        yield scratch


def _refusal(error: ValidationError) -> SegmentationError | None:
    """The first fault, if a setting has put it in the user's words."""
    cause = error.errors(include_url=False, include_input=False)[0].get("ctx", {}).get("error")
    return cause if isinstance(cause, SegmentationError) else None


def _first_fault(error: ValidationError) -> tuple[str, str]:
    """Where it is, and what."""
    fault = error.errors(include_url=False, include_input=False)[0]
    if refusal := _refusal(error):
        message = refusal.worded(options=False).rstrip(".")
    elif fault["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        message = "there is no such setting, so check its spelling"
    else:
        message = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    # Either may quote the document, at any length.
    return ".".join(str(part)[:80] for part in fault["loc"]), message.split(", unable to")[0][:300]


def _stop_at_first_fault(schema: object) -> None:
    """Left alone, pydantic describes every bad item of a collection, at a kilobyte each."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
            schema["fail_fast"] = True
        schema = [value for key, value in schema.items() if key != "default"]
    if isinstance(schema, list):
        for part in schema:
            _stop_at_first_fault(part)


def _parsed(text: str | bytes) -> object:
    """The JSON value, or None. Parts are counted first, because each takes 100 times its text in memory."""
    try:
        if isinstance(text, bytes):
            text = text.decode(json.detect_encoding(text))
        if sum(map(text.count, "[{:")) > MOST_PARTS:
            marks = re.finditer(r'"[^"]*"?|([\[{:])', text.replace("\\\\", "").replace('\\"', ""))
            if next(islice((mark for mark in marks if mark[1]), MOST_PARTS, None), None):
                return None
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


class Record(BaseModel):
    """An immutable value that is stored as JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema = handler(source)
        _stop_at_first_fault(handler.resolve_ref_schema(schema))
        return schema

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed, checked like a new one."""
        try:
            return type(self)(**{**dict(self), **changes})
        except ValidationError as error:
            where, what = _first_fault(error)
            subject = f'The setting "{where}"' if where else "A setting"
            raise _refusal(error) or SegmentationError(f"{subject} is not valid: {what}.") from error

    def without(self, *names: str) -> Self:
        """A copy with these fields at their defaults, unchecked."""
        fields = type(self).model_fields
        return self.model_copy(update={n: fields[n].get_default(call_default_factory=True) for n in names})


class Document(Record):
    """A record with a file format of its own, named and versioned."""

    NOUN: ClassVar[str]
    VERSION: ClassVar[int]
    MIGRATIONS: ClassVar[Migrations] = {}

    @classmethod
    def migrated(cls, fields: Fields, *, start: int, end: int | None = None) -> Fields:
        """The fields of version `start` as those of version `end`, by default the present one."""
        for version in range(start, end or cls.VERSION):
            fields = cls.MIGRATIONS[version](fields)
        return fields

    def to_json(self) -> str:
        header = {"format": f"segmentation-{self.NOUN}", "version": self.VERSION}
        return json.dumps(header | self.model_dump(mode="json"), ensure_ascii=False, indent=1)

    def save(self, path: PathLike) -> None:
        """Write this as JSON, atomically."""
        with replacing(path) as scratch:
            scratch.write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def from_json(cls, text: str | bytes, *, name: str = "The file") -> Self:
        remedy = f"save the {cls.NOUN} again and use that file"
        fields = _parsed(text)
        if not isinstance(fields, dict) or fields.pop("format", None) != f"segmentation-{cls.NOUN}":
            raise SegmentationError(f"{name} is damaged or is not a segmentation {cls.NOUN}; {remedy}.")
        version = fields.pop("version", None)
        if isinstance(version, int) and version > cls.VERSION:
            raise SegmentationError(
                f"{name} was saved by a newer release ({cls.NOUN} format {version}); upgrade to open it."
            )
        if type(version) is not int or version < 1:
            raise SegmentationError(f"{name} is damaged (it has no valid version); {remedy}.")
        try:
            fields = cls.migrated(fields, start=version)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise SegmentationError(
                f"{name} is damaged (it is not a {cls.NOUN} of format {version}); {remedy}."
            ) from error
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = ": ".join(filter(None, _first_fault(error)))
            raise SegmentationError(f"{name} is damaged ({fault}); {remedy}.") from error

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a file written by `save`."""
        try:
            return cls.from_json(Path(path).read_bytes(), name=Path(path).name)
        except OSError as error:
            raise SegmentationError(f"Could not read {path} ({error.strerror}); check the path.") from error


def refuse_to_overwrite(target: PathLike, *inputs: PathLike | None) -> None:
    """Raise if `target` cannot be written, or is one of `inputs` under any name or link."""
    for source in filter(None, inputs):
        with suppress(OSError):
            if Path(target).resolve().samefile(source):
                raise SegmentationError(
                    f"Writing {target} would overwrite the input {source}; choose another place to write."
                )
    check_writable(Path(target))
