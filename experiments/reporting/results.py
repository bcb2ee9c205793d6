"""From a run's table to its summary, its figures and an account of what is left."""

import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from acos.errors import InputError
from acos.experiments.config.saved import to_yaml
from acos.experiments.reporting.spreadsheet import as_text
from acos.experiments.storage.archive import ITEMS, SUMMARY, is_archive, write_archive
from acos.experiments.storage.folder import open_run
from acos.experiments.storage.provenance import read_provenance
from acos.experiments.studies.base import Study, count_trials, describe
from acos.experiments.studies.benchmark import Benchmark
from acos.files import write_file

MAX_NAMED = 10


class Picture(NamedTuple):
    path: Path
    footnote: str


def publish(
    study: Study, table: pd.DataFrame, folder: Path, summary: pd.DataFrame | None = None
) -> list[Path]:
    """Write summary.csv and the figures, and return their paths.

    Each PNG is stamped with a digest of what it was drawn from, and with the names of the others.
    """
    from acos.experiments.reporting.figures import drawn
    from acos.experiments.reporting.latex import latex_table
    from acos.experiments.reporting.style import save

    table, config = study.select(table), study.config
    summary = study.summarise(table) if summary is None else summary
    paths = [folder / "summary.csv"]
    write_file(paths[0], text := _as_csv(summary))
    digest = _digest(study, table, folder, text)
    try:
        config.figure.check_look([])  # the style's file may be gone by now
        with drawn(study, table, summary) as figures:
            for name, (figure, footnote) in figures.items():
                stamp = {"digest": digest, "figures": list(figures), "footnote": footnote}
                paths += [folder / f"{name}.png", folder / f"{name}.pdf"]
                save(figure, paths[-2:], {"acos": json.dumps(stamp)})
    except InputError as error:
        for name in own_figures(study):  # they show other trials
            if _stamp(folder / f"{name}.png").get("digest") not in (None, digest):
                (folder / f"{name}.pdf").unlink(missing_ok=True)
                (folder / f"{name}.png").unlink()
        raise InputError(f"{error}. The trials and {paths[0]} are saved") from error
    if config.figure.table:
        paths.append(folder / f"{config.name}.tex")
        write_file(paths[-1], latex_table(study, summary))
    return paths


def current_pictures(
    study: Study, table: pd.DataFrame, folder: Path, summary: pd.DataFrame
) -> list[Picture]:
    """A run's PNG files, drawn again unless each is stamped as showing this summary and config."""
    text, saved = _as_csv(summary), folder / "summary.csv"
    digest = _digest(study, study.select(table), folder, text)

    def stamps() -> dict[Path, dict]:
        names = _stamp(folder / f"{study.config.name}.png").get("figures", [study.config.name])
        return {path: _stamp(path) for path in (folder / f"{name}.png" for name in names)}

    is_current = all(stamp.get("digest") == digest for stamp in stamps().values())
    if not (is_current and saved.exists() and saved.read_bytes() == text):
        publish(study, table, folder, summary)
    return [Picture(path, stamp["footnote"]) for path, stamp in stamps().items()]


def archive(folder: Path, out: Path) -> list[str]:
    """Write a run's archive, and return its `account`."""
    if out.exists() and not is_archive(out) and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} is neither an empty folder nor an archive; name a new one")
    study, table, _ = open_run(folder)
    summary = study.summarise(chosen := study.select(table))
    pictures = current_pictures(study, table, folder, summary)
    # Half of a summary's bytes are the intervals of metrics that no figure shows.
    shown = getattr(study.config, "drawn", {}).values()
    unused = [x for x in summary.filter(regex="_(low|high)$") if x.rpartition("_")[0] not in shown]
    tables = {SUMMARY: _as_csv(summary.drop(columns=unused if shown else []))}
    if isinstance(study, Benchmark):
        measures = [name for name, kind in study.measures.items() if kind is not bytes]
        tables[ITEMS] = _as_csv(chosen[[*study.axes, "trial", "status", *measures]])
    state = account(study, table, folder)
    write_archive(out, study, tables, state, {path.stem: note for path, note in pictures})
    return state


def own_figures(study: Study) -> list[str]:
    """The names of the figures that a run has, or is about to have."""
    name = study.config.name
    return [name, *_stamp(Path(study.config.out, f"{name}.png")).get("figures", [])[1:]]


def _as_csv(summary: pd.DataFrame) -> bytes:
    """Each distinct value is formatted once: pandas would take seconds over a full-size summary."""

    def written(column: pd.Series) -> np.ndarray:
        codes, values = pd.factorize(column)
        texts = map("{:.6g}".format if column.dtype.kind == "f" else as_text, values.tolist())
        return np.array([*texts, ""], object)[codes]

    columns = {name: written(column) for name, column in summary.items()}
    return pd.DataFrame(columns, dtype=object).to_csv(index=False).encode()


def _digest(study: Study, table: pd.DataFrame, folder: Path, summary: bytes) -> str:
    """The cells and the rows' settings stand for a gallery's pictures, which no summary holds."""
    rows = f"{len(table)} {sorted(read_provenance(folder)['fingerprints'].values())}"
    parts = [
        summary,
        (to_yaml(study.config) + rows).encode(),
        (folder / "cells.parquet").read_bytes(),
    ]
    return hashlib.blake2b(b"".join(parts), digest_size=16).hexdigest()


def _stamp(path: Path) -> dict:
    from PIL import Image

    try:
        with Image.open(path) as picture:
            return json.loads(picture.info.get("acos", "{}"))
    except (OSError, ValueError):
        return {}


def account(study: Study, table: pd.DataFrame, folder: Path) -> list[str]:
    """Lines that count the trials done, failed and left, and name the last two kinds."""
    jobs = study.plan(table)
    chosen = study.select(table)
    counts = chosen["status"].value_counts()
    errors = chosen[chosen["status"] == "error"]
    lines = [
        f"{study.config.name}: {len(chosen) - len(errors):,} trials done "
        f"({counts.get('not_converged', 0):,} not converged), "
        f"{len(errors):,} failed, {count_trials(jobs):,} left"
    ]
    for reason, count in Counter(errors["error"]).most_common(MAX_NAMED):
        row = errors[errors["error"] == reason].head(1)[[*study.axes, "trial"]].astype(object)
        first = row.where(row.notna(), None).to_dict("records")[0]
        lines.append(f"  {count:,} failed with {reason}\n    such as {describe(first)}")
    left = Counter[int]()
    for job in jobs:
        left.update(dict.fromkeys(map(id, job.cells), job.repeats))
    cells = {id(cell): cell for job in jobs for cell in job.cells}
    for key, count in left.most_common(MAX_NAMED):
        lines.append(f"  {count:,} missing in {describe(cells[key])}")
    if len(left) > MAX_NAMED:
        lines.append(f"  and some in {len(left) - MAX_NAMED:,} more cells")
    if jobs and (total := read_provenance(folder)["shards"]) > 1:
        numbers = sorted({job.position % total for job in jobs})
        lines.append(f"  unfinished shards: {' '.join(f'{i}/{total}' for i in numbers)}")
    return lines
