"""The options and the error handling that the commands on models share."""

import argparse
import contextlib
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium

from baselines_tf2.cli import UserError
from baselines_tf2.cli.settings import whole_setting

_OWN_CODE = " On the command line: --import MODULE brings in your code, and --trust-models is safe_mode=False."


@contextlib.contextmanager
def user_errors(*others: type[Exception]) -> Iterator[None]:
    """Show what the library raises for bad input, and its warnings, as one line each."""

    def show(message: Any, *_: Any) -> None:
        print("warning:", *str(message).split(), file=sys.stderr)

    with warnings.catch_warnings():
        warnings.showwarning = show
        try:
            yield
        except (ValueError, OSError, ImportError, NotImplementedError, gymnasium.error.Error, *others) as error:
            text = " ".join(str(error).split())
            raise UserError(text + _OWN_CODE if "custom_objects" in text else text) from error


def count(text: str) -> int:
    """A whole number from 1 on, which may be written as ``1e6``."""
    with contextlib.suppress(ValueError):
        return whole_setting({"count": text}, "count")
    raise argparse.ArgumentTypeError(f"expected a whole number, 1 or more, such as 8 or 1e6, not {text!r}")


def assignment(text: str) -> tuple[str, str]:
    """The two sides of ``NAME=VALUE``."""
    name, equals, value = text.partition("=")
    if not (equals and name.strip() and value.strip()):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE with no space at the sign, not {text!r}")
    return name.strip().replace("-", "_"), value.strip()


def path(text: str) -> Path:
    """A path, in which ``~`` counts also where the shell left it."""
    return Path(text).expanduser()


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    """Declare the model that a command works on."""
    parser.add_argument("model", type=path, metavar="MODEL", help="a model file, a run folder or a zoo agent's folder")


def add_import_argument(parser: argparse.ArgumentParser) -> None:
    """Declare the option that brings in the user's code."""
    parser.add_argument(
        "--import",
        dest="imports",
        action="append",
        default=[],
        metavar="MODULE",
        help="first import a module of yours, which registers an env or defines a policy or a wrapper",
    )


def add_loading_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare what it can take to load a model."""
    parser.add_argument(
        "--statistics", type=path, metavar="PATH", help="an old model's VecNormalize file, or its obs_rms.pkl's folder"
    )
    add_import_argument(parser)
    parser.add_argument("--trust-models", action="store_true", help="run the code that the model's files hold or name")


def add_env_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options that choose an env."""
    parser.add_argument("--env", metavar="ID", help="a gymnasium id; for a saved model, by default the one it had")
    parser.add_argument(
        "--env-kwargs", nargs="+", action="extend", type=assignment, metavar="NAME=VALUE", help="for the env"
    )


def env_settings(options: argparse.Namespace) -> dict[str, Any]:
    """The settings that those options give."""
    given = {"env": options.env, "env_kwargs": dict(options.env_kwargs or ())}
    return {name: value for name, value in given.items() if value}
