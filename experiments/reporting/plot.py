"""Another view of a saved run. It leaves the run's own figures and summary alone."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from acos.errors import InputError
from acos.experiments.config.figure import PLACES, FigureConfig
from acos.experiments.config.saved import FAULTS, suggest, typed
from acos.experiments.config.schema import Config
from acos.experiments.config.values import as_list, explain, parse_value
from acos.experiments.reporting.figures import drawn
from acos.experiments.reporting.latex import latex_table
from acos.experiments.reporting.results import own_figures
from acos.experiments.reporting.style import save
from acos.experiments.storage.archive import is_archive, open_archive
from acos.experiments.storage.folder import open_run
from acos.experiments.studies.base import Study
from acos.files import write_file

FORMATS = (".pdf", ".png", ".svg", ".eps", ".tex")
_KEYS = [each.name for each in fields(FigureConfig)]


class Plot(NamedTuple):
    figure: Figure | None
    footnote: str
    paths: list[Path]


def parse_settings(overrides: Iterable[str]) -> dict[str, Any]:
    """Paths and words bypass Hydra's grammar, which refuses many of them."""
    settings = {}
    for override in overrides:
        key, _, text = override.lstrip("+").partition("=")
        if not key or not (text or key.startswith("~")):
            raise InputError(f"{override!r} is not of the form key=value")
        takes_text = re.fullmatch(r"out|(figure\.)?(title|style|labels\..+)", key)
        is_value = re.fullmatch(r"\[.*\]|'.*'|\".*\"|true|false|null|", text, re.IGNORECASE)
        is_text = takes_text and not is_value
        settings[key.lstrip("~")] = text if is_text else parse_value(key, text or "null")
    return settings


def plot_run(folder: Path, settings: dict[str, Any], out: Path | None, keep: bool = True) -> Plot:
    """Draw a run with other settings. With no `out` it goes to FOLDER/plots, if `keep`."""
    if out and not out.is_dir() and out.suffix and out.suffix.lower() not in FORMATS:
        raise InputError(f"out={out} must be a folder, or end in one of {', '.join(FORMATS)}")
    if is_archive(folder):
        study, summary, table, _ = open_archive(folder)
        if bytes in study.measures.values():
            raise InputError(f"{folder} is an archive, which lacks the pictures of a gallery")
    else:
        study, table, _ = open_run(folder)
        summary = study.summarise(table := study.select(table))
    config = study.config
    _apply(study, settings)
    if hasattr(config, "also_draw"):
        config.also_draw = []
    if out and not out.is_dir() and out.suffix:
        paths = [out]
    else:
        stem = (out or folder / "plots") / f"{config.name}{_slug(settings)}"
        suffixes = [".png", ".pdf"] + [".tex"] * config.figure.table
        paths = [Path(f"{stem}{suffix}") for suffix in suffixes if out or keep]
    own = [Path(folder, f"{name}{end}").resolve() for name in own_figures(study) for end in FORMATS]
    if taken := [path for path in paths if path.resolve() in own]:
        raise InputError(f"{taken[0]} is the run's own figure; name another file with out=")
    pictures = [path for path in paths if path.suffix.lower() != ".tex"]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path not in pictures:
            write_file(path, latex_table(study, summary))
    if paths and not pictures:
        return Plot(None, "", paths)
    with drawn(study, table, summary) as figures:
        for name, each in figures.items():  # a gallery also has one of its accuracy
            named = [
                path.with_stem(path.stem + name.removeprefix(config.name)) for path in pictures
            ]
            save(each.figure, named)
            paths += [path for path in named if path not in paths]
        if not paths:
            figures[config.name].figure.draw_without_rendering()  # while the style holds
    return Plot(*figures[config.name], paths)


def _apply(study: Study, settings: dict[str, Any]) -> None:
    """A key is an axis to select on, or else a key of `figure`."""
    values = asdict(study.config.figure)
    for key, value in settings.items():
        name, _, inner = key.removeprefix("figure.").partition(".")
        names_axes = key in PLACES and all(str(x) in study.axes for x in as_list(value))
        if key in study.axes and not names_axes:
            values["select"][key] = value
        elif inner and name in ("select", "labels"):
            values[name][inner] = value
        elif name in _KEYS and not inner:
            for other in PLACES if name in PLACES else ():  # the axis leaves its old place
                kept = [axis for axis in as_list(values[other]) if axis not in as_list(value)]
                if kept != as_list(values[other]) and not {other, f"figure.{other}"} & {*settings}:
                    values[other] = kept or None
            values[name] = getattr(FigureConfig(), name) if value is None else value
        else:
            raise InputError(
                f"{key} is neither a figure's setting nor an axis of this run"
                f"{suggest(key.removeprefix('figure.'), [*_KEYS, *study.axes, 'out'])}"
            )
    try:
        study.config.figure = typed(Config, {"figure": values}).figure
    except FAULTS as error:
        raise InputError(explain(error)) from error
    study.config.figure.check_look(["."])
    study.check_figure()


def _slug(settings: dict[str, Any]) -> str:
    """Other settings give another name."""
    words = "".join(
        f"_{key.removeprefix('figure.')}={','.join(map(str, x)) if isinstance(x, list) else x}"
        for key, x in settings.items()
    )
    if re.fullmatch(r"[\w=,.+-]{0,80}", words, re.ASCII):
        return words
    digest = hashlib.blake2b(words.encode(), digest_size=3).hexdigest()
    return re.sub(r"[^\w=,.+-]+", "-", words, flags=re.ASCII)[:70] + f"_{digest}"
