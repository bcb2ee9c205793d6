"""Time this project beside its peers, and print a Markdown table for each part."""

import argparse
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from acos.experiments.bench.timing import Row
from acos.experiments.storage.provenance import hardware
from acos.files import write_file

PARTS = ("solvers", "variants", "sweeps", "detector", "tables", "adaptive", "images")
HEADER = "| Job | acos | Against | That | Ratio | Note |\n|---|---|---|---|---|---|"


def main() -> None:
    parser = argparse.ArgumentParser("python -m acos.experiments.bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--out", type=Path, metavar="DIR", help="also write each to DIR/PART.md")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"{', '.join(unknown)}: the parts are {', '.join(PARTS)}")
    modules = {x: import_module(f"acos.experiments.bench.{x}") for x in args.parts or PARTS}
    print("; ".join(hardware().values()), "\nOne thread, unless a row says otherwise.")
    for part, module in modules.items():
        print(f"\n{HEADER}")
        lines = [HEADER]
        with threadpool_limits(1):
            for row in module.rows():
                lines.append(_line(row))
                print(lines[-1], flush=True)
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
            write_file(args.out / f"{part}.md", "\n".join(lines) + "\n")


def _line(row: Row) -> str:
    ours, peer = _amount(row.ours, row.unit), _amount(row.peer, row.unit)
    cells = [row.job, ours, row.peer_name, peer, f"{_rounded(row.peer / row.ours, 2)}x", row.note]
    return f"| {' | '.join(cells)} |"


def _amount(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = 1000 * value, "ms"
    return f"{_rounded(value, 3)} {unit}".strip()


def _rounded(value: float, digits: int) -> str:
    return f"{value:.{digits}g}" if value < 10**digits - 1 else f"{value:,.0f}"


if __name__ == "__main__":
    main()
