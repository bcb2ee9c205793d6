"""One self-contained HTML page from the runs in or below a folder."""

import base64
import os
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import yaml

from acos.errors import InputError
from acos.experiments.config.compose import SIZES, titles
from acos.experiments.config.saved import to_yaml
from acos.experiments.config.schema import Config
from acos.experiments.reporting.claims import VERDICTS, verdicts
from acos.experiments.reporting.evidence import Evidence
from acos.experiments.reporting.results import Picture, account, current_pictures
from acos.experiments.reporting.tables import brief_table
from acos.experiments.storage.archive import RECORD, is_archive, open_archive
from acos.experiments.storage.folder import open_run
from acos.experiments.storage.provenance import read_provenance
from acos.files import write_file

MAX_TABLE_ROWS = 40
_OUR_MARKS = (b"<title>acos report</title>", b"<h1>acos report</h1>")  # in every release's page
_ABOUT_THE_RUN = {
    "study",
    "name",
    "title",
    "caption",
    "cluster",
    "figure",
    "import_from",
    "data_axes",
}


@dataclass
class Run:
    place: str
    evidence: Evidence
    values: dict[str, Any]
    """The config, as it was saved."""
    provenance: dict[str, Any]
    pictures: list[Picture]
    state: list[str]

    @property
    def config(self) -> Config:
        return self.evidence.study.config

    @property
    def table(self) -> pd.DataFrame | None:
        study, summary = self.evidence.study, self.evidence.whole_summary
        is_short = len(summary) <= MAX_TABLE_ROWS and self.config.study != Config.study
        return brief_table(study, summary) if is_short else None

    @property
    def settings(self) -> str:
        shown = {
            key: value
            for key, value in self.values.items()
            if key not in _ABOUT_THE_RUN and value not in (None, [], {})
        }
        return yaml.safe_dump(shown, sort_keys=False, default_flow_style=None, allow_unicode=True)

    @property
    def machine(self) -> tuple[tuple[str, str], ...]:
        facts = {key: self.provenance.get(key) for key in ("cpu", "system", "blas", "commit")}
        return tuple((k, v or "unknown") for k, v in (facts | self.provenance["versions"]).items())


def write_report(folder: Path) -> Path:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; `make figures` or `acos run` makes runs")
    page = folder / "report.html"
    if page.exists() and not all(mark in page.read_bytes() for mark in _OUR_MARKS):
        raise InputError(f"{page} was not written by `acos report`; rename or move it first")
    runs = read_runs(folder)
    facts: dict[tuple[str, str], list[str]] = {}
    for run in runs:
        for fact in run.machine:
            facts.setdefault(fact, []).append(run.place)
    found, present = verdicts(run.evidence for run in runs), {run.config.name for run in runs}
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda path: base64.b64encode(path.read_bytes()).decode()
    template = (files("acos.experiments.reporting") / "report.html").read_text("utf-8")
    html = environment.from_string(template).render(
        runs=runs,
        numbers={run.evidence: i for i, run in enumerate(runs, 1)},
        verdicts=found,
        tally={word: [each for each in found if each.verdict == word] for word in VERDICTS},
        facts=facts,
        absent={name: title for name, title in titles().items() if name not in present},
    )
    write_file(page, html)
    return page


def read_runs(folder: Path) -> list[Run]:
    """The runs in or below a folder. Archives count only if it has none, lest they hide one's own.

    The main figure comes first, and of an experiment's runs the largest.
    """
    places = [x.parent for x in folder.rglob("cells.parquet") if (x.parent / "trials").is_dir()]
    places = places or [path.parent for path in folder.rglob(RECORD)]
    runs = [
        (_read_archive if is_archive(place) else _read_run)(place, os.path.relpath(place, folder))
        for place in sorted(places)
    ]
    runs.sort(
        key=lambda run: (SIZES.index(run.config.size.name), run.evidence.trials), reverse=True
    )
    runs.sort(key=lambda run: (run.config.name != "phase_acos", run.config.name))
    return runs


def _read_run(folder: Path, place: str) -> Run:
    study, table, _ = open_run(folder)
    summary = study.summarise(chosen := study.select(table))
    state, pictures = account(study, table, folder), []
    try:
        pictures = current_pictures(study, table, folder, summary)
    except InputError as error:
        state.append(f"Not drawn: {error}")
    evidence, values = Evidence(study, chosen, summary), yaml.safe_load(to_yaml(study.config))
    return Run(place, evidence, values, read_provenance(folder), pictures, state)


def _read_archive(folder: Path, place: str) -> Run:
    study, summary, items, (values, provenance, state, footnotes) = open_archive(folder)
    pictures = [Picture(folder / f"{Path(x).name}.png", note) for x, note in footnotes.items()]
    kept = [picture for picture in pictures if picture.path.exists()]
    state = [*state, "From an archive, which does not hold the trials."]
    return Run(place, Evidence(study, items, summary), values, provenance, kept, state)
