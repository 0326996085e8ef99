"""Run storage: a SQLite database during collection, and a compressed export stored with a model."""

import gzip
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import msgspec

from problems.errors import InputError
from training.data.records import InstanceRecord, RunRecord, merge_records

FORMAT_VERSION = 2

_SQLITE_MAGIC = b"SQLite format 3\0"
_JSON_COLUMNS = ("recipe", "features", "group_seconds", "truth")
# Idempotent, since two processes may both find a new database empty.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS instances (
    kind TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, family TEXT NOT NULL, recipe TEXT NOT NULL,
    feature_version TEXT NOT NULL, features TEXT NOT NULL, group_seconds TEXT NOT NULL, workload_s REAL NOT NULL,
    settled_by TEXT, truth TEXT NOT NULL,
    PRIMARY KEY (kind, key)
);
CREATE TABLE IF NOT EXISTS runs (
    kind TEXT NOT NULL, key TEXT NOT NULL, solver TEXT NOT NULL, version TEXT NOT NULL, outcome TEXT NOT NULL,
    cpu_s REAL NOT NULL, cutoff_s REAL NOT NULL, workload_s REAL NOT NULL,
    PRIMARY KEY (kind, key, solver, version)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class RunStore:
    def __init__(self, path: Path) -> None:
        try:
            self._database = sqlite3.connect(path, timeout=60)
            if not self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
                self._database.executescript(_SCHEMA)
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} cannot be opened as a run database: {error}") from None
        if version != FORMAT_VERSION:
            raise InputError(f"{path} is not a run database of format {FORMAT_VERSION}")
        self._database.row_factory = sqlite3.Row

    def save_record(self, record: InstanceRecord) -> None:
        fields = asdict(record) | {name: msgspec.json.encode(getattr(record, name)).decode() for name in _JSON_COLUMNS}
        identity = (record.kind, record.key)
        with self._database:
            self._database.execute(
                "REPLACE INTO instances VALUES (:kind, :key, :name, :family, :recipe, :feature_version, :features, "
                ":group_seconds, :workload_s, :settled_by, :truth)",
                fields,
            )
            self._database.executemany(
                "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                [(*identity, r.solver, r.version, r.outcome, r.cpu_s, r.cutoff_s, r.workload_s) for r in record.runs],
            )

    def import_records(self, records: list[InstanceRecord]) -> None:
        """Merge `records` of one kind into the database, keeping the more informative of two overlapping runs."""
        stored = self.load_records(records[0].kind) if records else {}
        for record in records:
            self.save_record(*merge_records([stored.get(record.key, record), record]))

    def load_records(self, kind: str) -> dict[str, InstanceRecord]:
        """By key, in an order that does not depend on the order of collection."""
        records = {}
        with self._database as database:
            database.execute("BEGIN")  # one snapshot of both tables, since a collection may be writing
            instances = database.execute("SELECT * FROM instances WHERE kind = ? ORDER BY key", (kind,)).fetchall()
            runs = database.execute("SELECT * FROM runs WHERE kind = ? ORDER BY solver, version", (kind,)).fetchall()
        for row in instances:
            fields = dict(row) | {name: msgspec.json.decode(row[name]) for name in _JSON_COLUMNS}
            records[row["key"]] = msgspec.convert(fields, InstanceRecord)
        for row in runs:
            records[row["key"]].runs.append(msgspec.convert(dict(row), RunRecord))
        return records

    def close(self) -> None:
        self._database.close()


def encode_export(records: Iterable[InstanceRecord]) -> bytes:
    """JSON lines: the format version, then one instance per line."""
    return msgspec.json.Encoder().encode_lines([{"format_version": FORMAT_VERSION}, *records])


def write_export(records: Iterable[InstanceRecord], path: Path) -> None:
    temporary_path = path.with_suffix(".draft")
    temporary_path.write_bytes(gzip.compress(encode_export(records), mtime=0))
    temporary_path.replace(path)


def is_database_or_export(path: Path) -> bool:
    """Whether `path` is a run database or export, rather than a runtime CSV."""
    if path.suffix == ".gz":
        return not path.name.lower().endswith((".csv.gz", ".tsv.gz"))
    with path.open("rb") as file:
        return file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC


def read_records(path: Path, kind: str) -> list[InstanceRecord]:
    """The kind's instances in an export (named *.gz) or a database."""
    if path.suffix != ".gz":
        with closing(RunStore(path)) as store:
            return list(store.load_records(kind).values())
    return [record for record in read_export(path) if record.kind == kind]


def read_export(path: Path) -> list[InstanceRecord]:
    try:
        header, _, lines = gzip.decompress(path.read_bytes()).partition(b"\n")
        if msgspec.json.decode(header) != {"format_version": FORMAT_VERSION}:
            raise InputError(f"{path} is not an export of runs of format {FORMAT_VERSION}")
        return msgspec.json.Decoder(InstanceRecord).decode_lines(lines)
    except (OSError, EOFError, zlib.error, msgspec.DecodeError) as error:
        raise InputError(f"{path} cannot be read as an export of runs: {error}") from None
