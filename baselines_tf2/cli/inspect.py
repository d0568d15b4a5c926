"""``baselines-tf2 inspect``: describe a model file, without importing TensorFlow."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from baselines_tf2 import storage
from baselines_tf2.cli import arguments
from baselines_tf2.cli.agents import find_model
from baselines_tf2.storage.records import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    arguments.add_model_argument(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def _summary(file: storage.ModelFile) -> dict[str, Any]:
    # The recipe says what a subclass, or the zoo's policy, comes to.
    recipe = {"network": describe(file.data["policy_recipe"])} if file.data.get("policy_recipe") else {}
    return {
        "format": f"baselines_tf2, version {file.format_version}" if file.format_version else "Stable Baselines",
        "algorithm": file.algorithm or "unknown",
        "observation_space": describe(file.observation_space),
        "action_space": describe(file.action_space),
        "policy": file.policy_name,
        **recipe,
        "stored_numbers": sum(array.size for array in file.arrays),
        "hyperparameters": dict(sorted(file.hyperparameters.items())),
        "weights": {name: list(shape) for name, shape in file.parameter_shapes.items()},
    }


def _lines(values: dict[str, Any], indent: str = "") -> Iterator[str]:
    width = max(map(len, values), default=0)
    for name, value in values.items():
        label = name if indent else name.replace("_", " ").capitalize()
        if isinstance(value, dict):
            yield from ("", label, *_lines(value, "  "))
        else:
            yield f"{indent}{label:{width}}  {value}"


def main(options: argparse.Namespace) -> int:
    """Print the algorithm, the spaces, the network and the hyperparameters."""
    with arguments.user_errors():
        path = find_model(options.model)
        summary = {"file": str(path), **_summary(storage.read_model(path, with_state=False))}
    if options.json:
        print(json.dumps(summary, indent=2))
        return 0
    # A stranger's text must not steer the terminal.
    print("\n".join(line if line.isprintable() else ascii(line)[1:-1] for line in _lines(summary)))
    return 0
