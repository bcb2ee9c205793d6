"""A run's folder: opening it to read, and to add rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa

from acos.errors import InputError
from acos.experiments.config.saved import read_saved, to_yaml
from acos.experiments.storage.archive import is_archive
from acos.experiments.storage.lock import LOCKS, RunLock
from acos.experiments.storage.parquet import arrow_schema, read_table, write_table
from acos.experiments.storage.provenance import is_provenance, read_provenance, record_provenance
from acos.experiments.storage.shards import Shard
from acos.experiments.storage.store import Store
from acos.experiments.studies import STUDIES, schema_of
from acos.experiments.studies.base import Study, digest
from acos.files import write_file


class SavedRun(NamedTuple):
    study: Study
    table: pd.DataFrame
    damaged: list[Path]


def open_run(folder: Path) -> SavedRun:
    """The latest run in a folder, with the rows of the code that it ran."""
    study = open_study(folder)
    store = Store(folder, study)
    table = store.read(read_provenance(folder)["fingerprints"].values())
    return SavedRun(study, table, store.damaged)


def open_study(folder: Path) -> Study:
    """Needs neither the run's input files nor its methods, which may have changed since."""
    if is_archive(folder):
        raise InputError(f"{folder} is an archive, with no trials; `report` and `plot` read it")
    if not (folder / "config.yaml").is_file() or not (folder / "cells.parquet").is_file():
        raise InputError(f"{folder} is not a run's folder: it lacks config.yaml or cells.parquet")
    config = read_saved(folder / "config.yaml", schema_of)
    if (cells := read_table(folder / "cells.parquet")) is None:
        raise InputError(f"{folder}/cells.parquet is damaged; `acos run` writes it again")
    return STUDIES.resolve(config.study)(config, cells.to_pylist())


def check_out(folder: Path) -> None:
    """Refuse a folder that holds anything but a run, since a run replaces and moves files."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"out={folder} is a file; name a new folder")
    # Listed before the marks are looked for, since another shard may be making them.
    others = sorted(path.name for path in folder.glob("[!.]*"))
    if others and not ((folder / LOCKS / "work").exists() or is_provenance(folder)):
        raise InputError(
            f"out={folder} is neither empty nor a run's folder (it holds {others[0]}); "
            "name a new one"
        )


class RunWriter:
    """Adds one shard's rows to a folder."""

    def __init__(self, study: Study, shard: Shard) -> None:
        self.study, self.shard = study, shard
        self.folder = Path(study.config.out)
        self.store, self.lock = Store(self.folder, study), RunLock(self.folder, shard)
        self._tidied: pd.DataFrame | None = None

    @contextmanager
    def held(self, command: str) -> Iterator[None]:
        """Lock the folder, and record the config. Shards of one run may hold it together."""
        check_out(self.folder)
        rule = [getattr(self.study.config, key, None) for key in ("size", "trials", "metric")]
        work = digest(self.study.fingerprints, self.study.cells, rule, self.shard.total)
        with self.lock.held(str(work), partial(self._enter, command)):
            yield

    def read(self) -> pd.DataFrame:
        """The rows of the current settings. Other rows move aside, unless a shard is writing."""
        table, self._tidied = self._tidied, None
        if table is not None:
            return table
        with self.lock.exclusive() as alone:
            if alone:
                return self.store.read(self.study.fingerprints.values(), tidy=True)
        return self.store.read(self.study.fingerprints.values())

    def _enter(self, command: str, alone: bool) -> None:
        study = self.study
        self.store.trials.mkdir(exist_ok=True)
        if alone:  # tidy now: once other shards have joined, none of them could
            self._tidied = self.store.read(study.fingerprints.values(), tidy=True)
            cells = pa.Table.from_pylist(study.cells, arrow_schema(study.axes))
            write_table(self.folder / "cells.parquet", cells)
            write_file(self.folder / "config.yaml", to_yaml(study.config))
        record_provenance(self.folder, study, command, self.shard.total, self.store.tag)
