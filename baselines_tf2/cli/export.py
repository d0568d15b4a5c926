"""``baselines-tf2 export``: write a saved model for another runtime. It needs no env."""

import argparse

from baselines_tf2.cli import UserError, arguments
from baselines_tf2.cli.agents import open_agent
from baselines_tf2.cli.own_code import import_modules
from baselines_tf2.storage.export import FORMATS, choose_format


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    arguments.add_model_argument(parser)
    parser.add_argument(
        "out", type=arguments.path, metavar="OUT", help="NAME.onnx, NAME.tflite or a SavedModel's folder"
    )
    parser.add_argument("--format", help=f"{', '.join(FORMATS)}; by default OUT's extension decides")
    arguments.add_loading_arguments(parser)


def main(options: argparse.Namespace) -> int:
    """Export the model with its statistics, those of an old zoo folder included."""
    with arguments.user_errors():
        chosen = choose_format(options.out, options.format)
        import_modules(options.imports)
        agent = open_agent(options.model, statistics=options.statistics)
        if options.out.exists() and options.out.samefile(agent.file):
            raise UserError(f"{options.out} is the model itself. Choose another name for the export.")
        agent.load(options.trust_models, include_replay=False).export(options.out, chosen, agent.normalization)
    statistics = (
        "no statistics" if agent.normalization is None else f"the statistics of {agent.statistics or agent.file}"
    )
    print(f"Wrote {options.out} ({chosen}, with {statistics}).")
    return 0
