"""The database's tables, as one step for each version. A new workspace takes all the steps.

Add a step at the end; a released one never changes. Stored recipes and models migrate by themselves.
"""

import sqlite3


def _version_1(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE analyses (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, file TEXT NOT NULL, recipe TEXT NOT NULL, k INTEGER,
            last_fit TEXT, inherited TEXT, new_name TEXT, new_file TEXT, new_read TEXT, opened REAL NOT NULL
        )"""
    )
    db.execute(
        """CREATE TABLE fits (
            id TEXT PRIMARY KEY, analysis TEXT NOT NULL REFERENCES analyses ON DELETE CASCADE,
            fit_key TEXT NOT NULL, k INTEGER NOT NULL, model TEXT NOT NULL, earlier TEXT,
            edited INTEGER NOT NULL DEFAULT 0, UNIQUE (analysis, fit_key, k)
        )"""
    )


def _version_2(db: sqlite3.Connection) -> None:
    """A fit has a parent and no hash of its recipe. `discarded` lists the uploads that may be deleted."""
    db.execute("ALTER TABLE fits RENAME TO hashed_fits")
    db.execute(
        """CREATE TABLE fits (
            id TEXT PRIMARY KEY, analysis TEXT NOT NULL REFERENCES analyses ON DELETE CASCADE,
            parent TEXT, k INTEGER NOT NULL, edited INTEGER NOT NULL DEFAULT 0,
            model TEXT NOT NULL, earlier TEXT
        )"""
    )
    db.execute(
        """INSERT INTO fits (id, analysis, k, edited, model, earlier)
            SELECT id, analysis, k, edited, model, earlier FROM hashed_fits ORDER BY rowid"""
    )
    db.execute("DROP TABLE hashed_fits")
    db.execute("CREATE INDEX fits_of_analysis ON fits (analysis, k)")
    db.execute("CREATE TABLE discarded (file TEXT PRIMARY KEY)")


MIGRATIONS = (_version_1, _version_2)
VERSION = len(MIGRATIONS)


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, *, to: int = VERSION) -> None:
    """All the steps that the database lacks, or none of them."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        for step in MIGRATIONS[version_of(db) : to]:
            step(db)
        db.execute(f"PRAGMA user_version = {to}")


def tables_of(db: sqlite3.Connection) -> dict[str, list[str]]:
    """Each table's columns."""
    names = [row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    return {n: [row[0] for row in db.execute("SELECT name FROM pragma_table_info(?)", (n,))] for n in names}
