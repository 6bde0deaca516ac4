"""The database's tables, as one step for each version. A new workspace takes all the steps.

Add a step at the end; a released one never changes. Stored recipes and models migrate by themselves.
"""

import json
import secrets
import sqlite3
from typing import Any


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
    """Decisions are revisions, and fits never change. `discarded` lists the uploads that may be deleted."""
    db.execute("ALTER TABLE fits RENAME TO old_fits")
    db.execute("ALTER TABLE analyses RENAME TO old_analyses")
    db.execute(
        """CREATE TABLE analyses (
            id TEXT PRIMARY KEY, name TEXT NOT NULL, file TEXT NOT NULL, revision INTEGER,
            opened REAL NOT NULL, changed REAL NOT NULL DEFAULT 0,
            refused INTEGER NOT NULL DEFAULT 0, deleted REAL
        )"""
    )
    db.execute(
        """CREATE TABLE revisions (
            id INTEGER PRIMARY KEY, analysis TEXT NOT NULL REFERENCES analyses ON DELETE CASCADE,
            parent INTEGER, title TEXT NOT NULL, decisions TEXT NOT NULL, new_file TEXT
        )"""
    )
    db.execute(
        """CREATE TABLE fits (
            id TEXT PRIMARY KEY, analysis TEXT NOT NULL REFERENCES analyses ON DELETE CASCADE,
            k INTEGER NOT NULL, imported INTEGER NOT NULL, model TEXT NOT NULL
        )"""
    )
    db.execute("CREATE INDEX revisions_of_analysis ON revisions (analysis)")
    db.execute("CREATE INDEX fits_of_analysis ON fits (analysis, k)")
    db.execute("CREATE TABLE discarded (file TEXT PRIMARY KEY)")
    db.execute(
        """CREATE TRIGGER discard_new_file AFTER DELETE ON revisions WHEN OLD.new_file IS NOT NULL
        BEGIN INSERT OR IGNORE INTO discarded VALUES (OLD.new_file); END"""
    )
    db.execute("INSERT INTO fits SELECT id, analysis, k, 0, model FROM old_fits ORDER BY rowid")
    for old in db.execute("SELECT * FROM old_analyses").fetchall():
        # What is damaged stays so, and is reported when it is read.
        decisions = json.dumps(_decisions_in_version_1(db, old), ensure_ascii=False, default=repr)
        row = old["id"], decisions, old["new_file"]
        added = db.execute("INSERT INTO revisions VALUES (NULL, ?, NULL, '', ?, ?)", row)
        db.execute(
            "INSERT INTO analyses SELECT id, name, file, ?, opened, 0, 0, NULL "
            "FROM old_analyses WHERE id = ?",
            (added.lastrowid, old["id"]),
        )
    db.execute("DROP TABLE old_fits")
    db.execute("DROP TABLE old_analyses")


def _decisions_in_version_1(db: sqlite3.Connection, old: sqlite3.Row) -> dict[str, Any]:
    """Each fit had its own words, and those that the user had not edited were copies of another's."""
    fits = db.execute("SELECT * FROM old_fits WHERE analysis = ? ORDER BY rowid", (old["id"],)).fetchall()
    last = next((fit for fit in fits if fit["id"] == old["last_fit"]), None)
    worded = [(fit["id"], fit["model"]) for fit in fits if fit["edited"] or fit is last]
    own_centres = [_fields(fit["model"]).get("centres") for fit in fits]
    earlier, imported = old["inherited"] or (last and last["earlier"]), None
    if (centres := _fields(earlier).get("centres")) and (old["inherited"] or centres not in own_centres):
        imported = secrets.token_hex(8)
        db.execute("INSERT INTO fits VALUES (?, ?, ?, 1, ?)", (imported, old["id"], len(centres), earlier))
        if old["inherited"]:
            worded.append((imported, earlier))
    identities: dict[object, dict[str, Any]] = {}
    copies = [(fit["id"], fit["model"]) for fit in fits if not fit["edited"] and fit is not last]
    for fit, model in (*worded, *copies):
        for cluster, segment in enumerate(_fields(model).get("segments", ())):
            name, note = segment.get("own_name", ""), segment.get("note", "")
            # Within a fit only a name is sure to be unique.
            same = (name, note) if name else (fit, cluster)
            if same in identities or ((name or note) and (fit, model) in worded):
                identity = identities.setdefault(same, {"name": name, "note": note, "written_on": []})
                identity["written_on"].append([fit, cluster])
    return {
        "format": "segmentation-analysis",
        "version": 1,
        "chosen": old["recipe"],
        "k": old["k"],
        "identities": list(identities.values()),
        "compared_with": imported,
        "new_file": old["new_file"],
        "new_name": old["new_name"],
        "new_read": _fields(old["new_read"]),
    }


def _fields(text: Any) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return {}
    return fields if isinstance(fields, dict) else {}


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
