"""An archive: a run without its trials, small enough to publish or to keep in version control.

It holds the figures, `summary.csv.gz`, `cells.parquet`, and `archive.json` with the config and the
provenance. An experiment on images or data sets also keeps its row for each, in `items.csv.gz`.
"""

import gzip
import json
import os
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from acos.errors import InputError
from acos.experiments.config.saved import FAULTS, to_yaml, typed
from acos.experiments.storage.parquet import read_table
from acos.experiments.storage.provenance import read_provenance
from acos.experiments.studies import STUDIES, schema_of
from acos.experiments.studies.base import Study
from acos.experiments.studies.benchmark import Benchmark
from acos.files import write_file

FORMAT = 1
RECORD, SUMMARY, ITEMS, CELLS = "archive.json", "summary.csv.gz", "items.csv.gz", "cells.parquet"
PROVENANCE = ("date", "commit", "versions", "cpu", "system", "blas", "workers")
_PLACES = ("out", "cluster", "import_from")
_DTYPES = {int: "Int64", float: float, str: object}


class Record(NamedTuple):
    """What `archive.json` holds, beside its format."""

    config: dict[str, Any]
    provenance: dict[str, Any]
    state: list[str]
    """The counts of trials that were done, failed and left."""
    footnotes: dict[str, str]
    """Of each figure, by its name."""


class Archive(NamedTuple):
    study: Study
    summary: pd.DataFrame
    items: pd.DataFrame
    """Empty for a sweep."""
    record: Record


def is_archive(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def write_archive(
    folder: Path,
    study: Study,
    tables: dict[str, bytes],
    state: list[str],
    footnotes: dict[str, str],
) -> None:
    """Copy the run in `study.config.out`, less its user's folders, hosts and accounts."""
    run = Path(study.config.out)
    provenance = read_provenance(run)
    command = [
        _unplaced(key) + sign + _unplaced(value)
        for key, sign, value in (word.partition("=") for word in shlex.split(provenance["command"]))
        if key.lstrip("+").partition(".")[0] not in _PLACES
    ]
    config = yaml.safe_load(to_yaml(study.config))
    record = Record(
        {key: _unplaced(value) for key, value in config.items() if key not in _PLACES},
        {"command": shlex.join(command)} | {key: provenance.get(key) for key in PROVENANCE},
        state,
        footnotes,
    )
    old = _read_record(folder).footnotes if is_archive(folder) else {}
    folder.mkdir(parents=True, exist_ok=True)
    # The record comes first, so that a copy which was cut short can be made again.
    write_file(folder / RECORD, json.dumps({"format": FORMAT} | record._asdict(), indent=1) + "\n")
    for name, text in tables.items():
        write_file(folder / name, gzip.compress(text, mtime=0))
    pictures = _pictures(footnotes)
    if bytes in study.measures.values():  # a gallery's PDF is only its pixels again
        pictures.discard(f"{study.config.name}.pdf")
    for name in (CELLS, *pictures):
        write_file(folder / name, (run / name).read_bytes())
    for name in _pictures(old) - pictures:
        (folder / name).unlink(missing_ok=True)


def open_archive(folder: Path) -> Archive:
    record = _read_record(folder)
    try:
        config = typed(schema_of(record.config["study"]), record.config | {"out": str(folder)})
        if (cells := read_table(folder / CELLS)) is None:
            raise ValueError(f"{CELLS} cannot be read")
        study = STUDIES.resolve(config.study)(config, cells.to_pylist())
        dtypes: Any = {axis: _DTYPES.get(kind, object) for axis, kind in study.axes.items()}

        def read(name: str) -> pd.DataFrame:
            return pd.read_csv(folder / name, dtype=dtypes, keep_default_na=False, na_values=[""])

        items = read(ITEMS) if isinstance(study, Benchmark) else pd.DataFrame()
        return Archive(study, read(SUMMARY), items, record)
    except (*FAULTS, KeyError, ValueError, EOFError, gzip.BadGzipFile) as error:
        raise InputError(f"the archive {folder} is damaged: {error}") from error


def _read_record(folder: Path) -> Record:
    try:
        values = json.loads((folder / RECORD).read_bytes())
        if (version := values.pop("format")) != FORMAT:
            raise ValueError(f"its format, {version}, needs a newer release of acos")
        return Record(**values)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"cannot read {folder / RECORD}: {error}") from error


def _pictures(footnotes: dict[str, str]) -> set[str]:
    return {f"{Path(name).name}{suffix}" for name in footnotes for suffix in (".png", ".pdf")}


def _unplaced(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unplaced(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_unplaced(each) for each in value]
    return Path(value).name if isinstance(value, str) and os.path.isabs(value) else value
