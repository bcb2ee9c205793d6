import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLACES = {"acos": "acos", "conf": "acos/conf", "experiments": "acos/experiments"}


def test_the_wheel_holds_the_whole_tree_and_runs_outside_the_checkout(tmp_path):
    source, site, expected = tmp_path / "source", tmp_path / "site", set()
    for folder, place in PLACES.items():
        shutil.copytree(
            ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__*__", ".*")
        )
        files = [path for path in (source / folder).rglob("*") if path.is_file()]
        expected |= {f"{place}/{path.relative_to(source / folder).as_posix()}" for path in files}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
        wheel.extractall(site)

    # The default method needs none of the solvers, which would be compiled afresh here.
    run = (
        "import sys, acos.conf; from acos.experiments.cli import main; print(acos.conf.__file__);"
        "sys.exit(main('run phase_acos size=smoke method=auto n_jobs=1 out=run'.split()))"
    )
    environment = {**os.environ, "PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", run], cwd=tmp_path, env=environment)
    assert output.decode().startswith(str(site))
    assert (tmp_path / "run/phase_acos.png").exists()


def test_a_checkout_is_whole_without_an_editable_install():
    """-S leaves out the hook of the editable install."""
    environment = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}
    command = [sys.executable, "-S", "-m", "acos.experiments", "list"]
    assert b"phase_acos" in subprocess.check_output(command, cwd=ROOT, env=environment)
