"""The `acos` command: picks a subcommand and turns mendable errors into messages."""

import argparse
import sys
from importlib import import_module

from acos.errors import InputError

COMMANDS = {
    "detect": "find the outliers in a table or an array file",
    "saliency": "draw the saliency map of an image, or of a folder of images",
    "list": "name the experiments",
    "run": "run an experiment, resuming if it can, and draw it",
    "status": "show what a run has done, failed and left",
    "plot": "draw a run's figures again from its table",
    "replay": "run one trial of a run again",
    "report": "write one HTML page from the runs in a folder",
    "archive": "copy a run's figures, summary and settings, without its trials",
    "plan": "show the measurements that the theorem asks for, and those that suffice",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="acos",
        description="Find the outlier columns of a low-rank matrix from very few measurements.",
        epilog="example: acos detect survey.csv --out scores.csv",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if argv[:1] == [name]:  # import only the chosen command: start-up time counts
            module = import_module(f"acos.experiments.cli.{name}")
            subparser.description = module.__doc__
            subparser.set_defaults(run=module.run)
            module.configure(subparser)
            chosen = subparser
    # A command's options may stand among its overrides, as Hydra's do.
    args = (
        chosen.parse_intermixed_args(argv[1:]) if argv[:1] == ["run"] else parser.parse_args(argv)
    )
    try:
        return args.run(args) or 0
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        sys.stdout = None
        return 0
    except (InputError, OSError, MemoryError) as error:
        print(f"acos: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("acos: interrupted", file=sys.stderr)
        return 130
