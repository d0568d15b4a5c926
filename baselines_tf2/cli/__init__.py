"""The ``baselines-tf2`` command.

Each subcommand is a module of this package with ``add_arguments(parser)`` and ``main(options) -> int``. Only the chosen
one is imported.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import NoReturn, Optional

from baselines_tf2 import __version__
from baselines_tf2.cli.streams import outlasting_readers

COMMANDS = {
    "run": "run a Stable Baselines script as it is",
    "migrate": "rewrite a Stable Baselines project for this package",
    "inspect": "describe a model file, old or new, without running anything in it",
    "train": "train a new or a saved model, with checkpoints",
    "tune": "search for hyperparameters with Optuna",
    "evaluate": "score a saved model, and record a video of it",
    "export": "write a model as a SavedModel, for ONNX or for LiteRT",
    "plot": "draw learning curves",
}
#: The exit status after Ctrl-C.
INTERRUPTED = 130


class UserError(Exception):
    """A mistake in the command or its files. It is shown as one line, without a traceback."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Optional[Sequence[str]] = None) -> int:
    """Run a subcommand, and return the exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    if argv[:1] == ["run"]:  # The script meets closed pipes and Ctrl-C as it would under python.
        return _dispatch(argv)
    with outlasting_readers():
        try:
            return _dispatch(argv)
        except KeyboardInterrupt:
            return INTERRUPTED


def _dispatch(argv: list[str]) -> int:
    parser = _Parser(prog="baselines-tf2", description="Stable Baselines 2 on TensorFlow 2.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            command = importlib.import_module(f"{__name__}.{name}")
            command.add_arguments(subparser)
            subparser.set_defaults(main=command.main)
    options = parser.parse_args(argv)
    try:
        return options.main(options)
    except UserError as error:
        print(f"baselines-tf2 {options.command}: {error}", file=sys.stderr)
        return 1
