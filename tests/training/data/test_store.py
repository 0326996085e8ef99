import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from training.data import store
from training.data.records import InstanceRecord


def test_database_opens_during_concurrent_creation(tmp_path):
    path = tmp_path / "runs.sqlite"

    def write_record():
        with closing(store.RunStore(path)) as run_store:
            run_store.save_record(InstanceRecord("key", "sat", "name", "family"))

    with ThreadPoolExecutor(1) as pool, closing(sqlite3.connect(path)) as creator:
        creator.executescript(store._SCHEMA.replace("COMMIT;", ""))
        future = pool.submit(write_record)
        with pytest.raises(TimeoutError):  # it has found no tables, and waits for the lock
            future.result(0.2)
        creator.commit()
        future.result()
    assert [record.key for record in store.read_records(path, "sat")] == ["key"]
