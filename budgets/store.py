"""The state folder: one SQLite file that processes share and only its owner can read."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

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
    # Spend from before has an empty endpoint, and is known by its target's name alone.
    """
    CREATE TABLE spend (
        day TEXT NOT NULL, target TEXT NOT NULL, endpoint TEXT NOT NULL,
        sent INTEGER NOT NULL, cost REAL NOT NULL,
        PRIMARY KEY (day, target, endpoint)
    ) WITHOUT ROWID;
    INSERT INTO spend SELECT day, target, '', sent, cost FROM days;
    DROP TABLE days;
    """,
]
_LEDGER_TABLES = ("audits", "generations", "spend")


class StoreError(Exception):
    """The state folder cannot be used."""


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = path = folder / "state.sqlite"
        self._used = folder / "state.used"
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not any(folder.iterdir()):
                with suppress(PermissionError):  # A mounted volume may belong to another user.
                    folder.chmod(0o700)
            with self.lock("schema"):
                if self.audit_locks():  # All that tells of use by version 0.1.0.
                    self.mark_used()
                if not (path.exists() and path.stat().st_size):
                    self._refuse_if_used()
                # Closing a second descriptor would drop this process's locks on the file.
                if not path.exists():
                    path.touch(mode=0o600)
                self.db = sqlite3.connect(path, timeout=60, isolation_level=None)
                self._migrate()
                self._check_ledger()
        except (OSError, sqlite3.Error) as error:
            raise self._explained(error) from error

    def mark_used(self) -> None:
        """From now on, a state file that is missing or empty has been lost."""
        if not self._used.exists():
            self._used.touch(mode=0o600)

    def audit_locks(self) -> dict[int, Path]:
        """The lock files in the folder, by audit."""
        numbers = {path.stem[len("audit-") :]: path for path in self.folder.glob("audit-*.lock")}
        return {int(number): path for number, path in numbers.items() if number.isdecimal()}

    def damaged(self, how: object) -> StoreError:
        return StoreError(
            f"The state file {self._path} is damaged ({how}). Restore it from a backup, or pass "
            "another --state-dir, where standing caps count from zero."
        )

    def lock(self, name: str) -> FileLock:
        """A lock between processes, which the system releases when its holder dies."""
        return FileLock(self.folder / f"{name}.lock", mode=0o600, thread_local=False)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raise what the disk or SQLite refuses as a StoreError."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise self._explained(error) from error

    def read(self, query: str, *values: object) -> list[Any]:
        with self.explaining():
            return self.db.execute(query, values).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = False) -> Iterator[sqlite3.Connection]:
        """Every commit survives a crash. A `durable` one, and all before it, a power loss too."""
        with self.explaining():
            if durable:
                self._sync_commits(True)
            try:
                self.db.execute("BEGIN IMMEDIATE")
                with self.db:
                    yield self.db
            finally:
                if durable:
                    self._sync_commits(False)

    def close(self) -> None:
        self.db.close()

    def _sync_commits(self, on: bool) -> None:
        self.db.execute(f"PRAGMA synchronous = {'FULL' if on else 'NORMAL'}")
        self.db.execute(f"PRAGMA fullfsync = {on:d}")  # macOS otherwise stops at the disk's cache.

    def _explained(self, error: OSError | sqlite3.Error) -> StoreError:
        if type(error) is sqlite3.DatabaseError:  # Its subclasses are for all but corruption.
            return self.damaged(error)
        if "Could not decode" in str(error):
            return self.damaged("a value is not text")
        return StoreError(
            f"Cannot use the state folder {self.folder}: {error}. Mend that and run the command "
            "again, or pass another --state-dir."
        )

    def _refuse_if_used(self) -> None:
        if self._used.exists():
            for lock in self.audit_locks().values():  # So that one file is left to delete.
                lock.unlink(missing_ok=True)
            raise StoreError(
                f"The state file {self._path} has been emptied or deleted, and with it the spend "
                "that standing caps count. Restore it from a backup, or delete "
                f"{self._used} to count from zero."
            )

    def _check_ledger(self) -> None:
        """A broken page may also read as no spend. The answers are too many to check each time."""
        for table in _LEDGER_TABLES:
            if self.read(f"PRAGMA quick_check({table})") != [("ok",)]:
                raise self.damaged("the ledger cannot be read")

    def _migrate(self) -> None:
        [version] = self.db.execute("PRAGMA user_version").fetchone()
        if version > len(_MIGRATIONS):
            raise StoreError(
                f"A newer text-auditor wrote the state folder {self.folder}. Upgrade this one."
            )
        if not version:
            self._refuse_if_used()
        self.db.execute("PRAGMA journal_mode = WAL")
        self._sync_commits(False)
        for number, script in enumerate(_MIGRATIONS[version:], start=version + 1):
            self.db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")
