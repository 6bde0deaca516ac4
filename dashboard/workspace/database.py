"""Opening the SQLite file: a new, an older or a damaged one becomes a sound one of the present version."""

import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dashboard.workspace import schema
from segmentation.core.documents import atomically
from segmentation.core.notices import SegmentationError

# The unreadable rows in a row after which the rest of a table is given up.
_LONGEST_GAP = 2_000


def connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=30, isolation_level=None)
    db.row_factory = sqlite3.Row
    db.text_factory = _text
    return db


def _text(stored: bytes) -> str | bytes:
    """Broken text stays bytes, which spoils its own row and not the whole query."""
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored


@contextmanager
def transaction(path: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    with closing(connect(path)) as db, db:
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db


def is_damage(error: Exception) -> bool:
    """As opposed to a full disk, a lock or a lack of permission, which leave the file as it was."""
    if isinstance(error, UnicodeDecodeError):
        return True
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def prepare(path: Path) -> str | None:
    """Make the database ready for use. Gives a sentence for the user if it had to be mended."""
    path.touch(mode=0o600)
    said = None if _is_sound(path) else _mend(path)
    with closing(connect(path)) as db:
        if schema.version_of(db) < schema.VERSION:
            db.execute("PRAGMA secure_delete = ON")
            schema.migrate(db)
    return said


def _is_sound(path: Path) -> bool:
    try:
        with transaction(path, write=False) as db:
            version = schema.version_of(db)
            if version > schema.VERSION:
                raise SegmentationError(
                    f"The workspace {path.parent} was saved by a newer release; upgrade to open it."
                )
            tables = schema.tables_of(db)
            if tables and tables.keys().isdisjoint({"analyses", "fits"}):
                raise SegmentationError(
                    f"{path} is another program's database; start with another folder (--workspace)."
                )
            is_whole = db.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok"
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        if is_damage(error):
            return False
        raise
    return is_whole and version >= 0 and _tables_at(version).items() <= tables.items()


def _tables_at(version: int) -> dict[str, list[str]]:
    with closing(connect(":memory:")) as db:
        schema.migrate(db, to=version)
        return schema.tables_of(db)


def _mend(path: Path) -> str:
    """Copy the rows that can be read into a new database, and keep the damaged file beside it."""
    kept = path.with_name(
        f"{path.stem}-damaged-{time.strftime('%Y%m%d')}-{secrets.token_hex(4)}{path.suffix}"
    )
    with atomically(path) as scratch:
        with closing(connect(path)) as old, closing(connect(scratch)) as new:
            _copy_readable(old, new)
            saved = new.execute("SELECT count(*) FROM analyses").fetchone()[0]
        path.rename(kept)
    return (
        f"{path} was damaged, and is kept as {kept.name}; {saved} of its analyses "
        "could be read, so check their names, and open any missing file again."
    )


def _copy_readable(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    version = schema.VERSION
    with suppress(sqlite3.DatabaseError, UnicodeDecodeError):
        # This lets SQLite read a file that was cut short.
        old.execute("PRAGMA writable_schema = ON")
        if 0 < schema.version_of(old) < version:
            version = schema.version_of(old)
    schema.migrate(new, to=version)
    with new:
        new.execute("BEGIN")
        for table, columns in schema.tables_of(new).items():
            insert = f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(columns))})"
            new.executemany(insert, _readable_rows(old, table, columns))


def _readable_rows(db: sqlite3.Connection, table: str, columns: list[str]) -> Iterator[tuple[object, ...]]:
    """One query a row, since a query ends at the first damaged page."""
    query = f"SELECT rowid, {', '.join(columns)} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
    last = gap = 0
    while gap < _LONGEST_GAP:
        try:
            row = db.execute(query, (last + gap,)).fetchone()
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            gap += 1
            continue
        if row is None:
            return
        last, gap = max(row[0], last + gap + 1), 0
        yield row[1:]
