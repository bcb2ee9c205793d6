"""Draw a run's figures and summary again from its table, and name whatever is missing.

examples:
  acos plot outputs/quick/phase_acos
  acos plot outputs/quick/phase_acos m=30 kind=boundary width=column title=false out=figure.pdf
  acos plot outputs/quick/phase_acos metric=auc m=30 p=300 columns=r out=table.tex

With key=value, the run's own files are left alone: the figure goes to out, or to FOLDER/plots.
  which cells   any axis, as in m=30 or method=acos,sacos; metric; best
  where         kind (map, boundary, curve), x, y, rows, columns, lines, log, level, donoho_tanner
  look          width, height, style, title, footnote, labels.AXIS
  out           a .pdf, .png, .svg or .eps file, a .tex file for a table, or a folder
docs/figures.md explains each.
"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="the run's folder")
    parser.add_argument("overrides", nargs="*", metavar="key=value", help="see above")


def run(args: argparse.Namespace) -> None:
    from acos.experiments.cli.status import show_status
    from acos.experiments.reporting.plot import parse_settings, plot_run
    from acos.experiments.reporting.results import publish
    from acos.experiments.storage.archive import is_archive

    if not args.overrides and not is_archive(args.folder):
        print(*publish(*show_status(args.folder), args.folder), sep="\n")
        return
    settings = parse_settings(args.overrides)
    out = settings.pop("out", None)
    plot = plot_run(args.folder, settings, Path(str(out)).expanduser() if out else None)
    if plot.figure and not plot.figure.get_supxlabel():
        print(f"For the caption: {plot.footnote}")
    print(*plot.paths, sep="\n")
