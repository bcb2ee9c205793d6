"""Copy a run without its trials: small enough to publish, and enough for `report` and `plot`.

example:
  acos archive outputs/paper/phase_acos results/phase_acos
"""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="the run's folder")
    parser.add_argument("out", type=Path, help="a new folder, or an archive to replace")


def run(args: argparse.Namespace) -> None:
    from acos.experiments.reporting.results import archive

    print(*archive(args.folder, args.out), args.out, sep="\n")
