import gzip
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from acos.experiments.cli import main
from acos.experiments.config.compose import titles
from acos.experiments.reporting.report import read_runs

QUICK = "method=cop r=1,2 told=[] trials=2"
REFERENCE = Path(__file__).parents[3] / "outputs/reference"


@pytest.fixture
def kept(lab):
    assert lab.cli(f"{QUICK} also_draw=auc cluster.account=secret") == 0
    assert main(["archive", "run", "kept/run"]) == 0
    return Path("kept/run")


def test_an_archive_reports_and_plots_as_its_run_does(lab, kept):
    def page(folder):
        assert main(["report", folder]) == 0
        text = Path(folder, "report.html").read_text()
        return re.findall(r"base64,.*?\"|<figcaption>.*|<td.*", text)

    def table(folder):
        assert main(["plot", folder, "r=2", "out=table.tex"]) == 0
        return Path("table.tex").read_text()

    expected = page("run"), table("run")
    assert [run.place for run in read_runs(Path())] == ["run"]  # one's own runs come first
    shutil.move("run", "elsewhere")
    assert (page("kept"), table("kept/run")) == expected
    summary = pd.read_csv(kept / "summary.csv.gz")
    assert summary.equals(pd.read_csv("elsewhere/summary.csv")[summary.columns])
    assert {"separated_low", "auc_high", "exact"} <= set(summary)
    assert not re.search(f"secret|{lab.folder.name}", (kept / "archive.json").read_text())


def test_only_an_archive_is_replaced_and_no_run_writes_to_one(lab, kept, capsys):
    before = {path: path.read_bytes() for path in kept.iterdir()}
    assert lab.cli(QUICK, out=kept) == main(["status", str(kept)]) == 2
    assert main(["archive", "run", "."]) == main(["archive", "run", "run"]) == 2
    assert main(["plot", str(kept)]) == 0
    assert {path: path.read_bytes() for path in before} == before

    (kept / "notes.txt").write_text("mine")
    assert lab.cli(QUICK) == main(["archive", "run", str(kept)]) == 0
    assert {path.name for path in kept.glob("*.[pt][nx]?")} == {"phase_acos.png", "notes.txt"}


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("archive.json", b"[]"),
        ("archive.json", b'{"format": 2}'),
        ("summary.csv.gz", gzip.compress(b"method,r\ncop,1\n")[:-9]),
        ("cells.parquet", b""),
    ],
    ids=["record", "newer", "summary", "cells"],
)
def test_a_damaged_archive_is_named(kept, capsys, name, contents):
    (kept / name).write_bytes(contents)
    assert main(["report", "kept"]) == 2
    assert str(kept) in capsys.readouterr().err


def test_the_reference_holds_every_experiment_whole_and_in_under_15_megabytes():
    runs = {run.place: run for run in read_runs(REFERENCE)}
    for name in titles():
        assert runs[name].config.size.name == "paper"
        assert runs[name].pictures
        assert runs[name].state[0].endswith(" 0 failed, 0 left")
    stored = [path for path in REFERENCE.rglob("*.*") if path.name != "report.html"]
    assert sum(path.stat().st_size for path in stored) < 15e6
