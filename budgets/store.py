"""The state folder: one SQLite file that processes share and only its owner can read."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

# Append only: a state folder at version N has had the first N scripts.
_MIGRATIONS = [
    """
    CREATE TABLE generations (
        id INTEGER PRIMARY KEY AUTOINCREMENT, model BLOB NOT NULL, target TEXT NOT NULL
    );
    CREATE INDEX generations_by_model ON generations (model);
    CREATE TABLE answers (
        generation INTEGER NOT NULL, key BLOB NOT NULL, value TEXT NOT NULL,
        audit INTEGER NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (generation, key)
    ) WITHOUT ROWID;
    CREATE TABLE audits (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key BLOB NOT NULL, target TEXT NOT NULL,
        dataset TEXT NOT NULL, generation INTEGER NOT NULL, budget INTEGER,
        sent INTEGER NOT NULL DEFAULT 0, failed INTEGER NOT NULL DEFAULT 0,
        forfeited INTEGER NOT NULL DEFAULT 0, cost REAL, started REAL NOT NULL, finished REAL
    );
    CREATE INDEX audits_by_key ON audits (key);
    CREATE TABLE days (
        target TEXT NOT NULL, day TEXT NOT NULL, sent INTEGER NOT NULL, cost REAL NOT NULL,
        PRIMARY KEY (target, day)
    ) WITHOUT ROWID;
    """,
]


class StoreError(Exception):
    """The state folder cannot be used."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        path = folder / "state.sqlite"
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not any(folder.iterdir()):
                with suppress(PermissionError):  # A mounted volume may belong to another user.
                    folder.chmod(0o700)
            with self.lock("schema"):
                # Closing a second descriptor would drop this process's locks on the file.
                if not path.exists():
                    path.touch(mode=0o600)
                self.db = sqlite3.connect(path, timeout=60, isolation_level=None)
                self._migrate()
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"Cannot use the state folder {folder}: {error}. Pass another --state-dir."
            ) from error

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system releases when its holder dies."""
        return FileLock(self.folder / f"{name}.lock", mode=0o600, thread_local=False)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.db.execute("BEGIN IMMEDIATE")
            with self.db:
                yield self.db
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"Cannot write to the state folder {self.folder}: {error}. Mend that, and run the "
                "same command to resume."
            ) from error

    def close(self) -> None:
        self.db.close()

    def _migrate(self) -> None:
        [version] = self.db.execute("PRAGMA user_version").fetchone()
        if version > len(_MIGRATIONS):
            raise StoreError(
                f"A newer text-auditor wrote the state folder {self.folder}. Upgrade this one."
            )
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("PRAGMA synchronous = NORMAL")
        for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
            self.db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
