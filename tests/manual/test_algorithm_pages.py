"""The tables of the algorithms' pages say what the code does."""

import inspect
import math
import re

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import baselines_tf2
from tests.manual.test_examples import PAGES

ALGORITHMS = [name for name in baselines_tf2.__all__ if name.isupper()]
OVERVIEW = PAGES["docs/algorithms/index.md"]
BOX = spaces.Box(-1, 1, (2,), np.float32)
# For each column, the observations and the actions with which to try it. None is any that the algorithm takes.
SPACES = {
    "Box actions": (BOX, BOX),
    "Discrete actions": (BOX, spaces.Discrete(2)),
    "MultiDiscrete actions": (BOX, spaces.MultiDiscrete([2, 3])),
    "MultiBinary actions": (BOX, spaces.MultiBinary(2)),
    "Dict and Tuple observations": (spaces.Dict(part=spaces.Tuple([BOX, spaces.Discrete(2)])), None),
}


def table(page, title):
    """Each row of the first table under a heading, by the name in its first cell."""
    lines = re.search(rf"^## {title}\n.*?^(\|.*?)(?:\n\n|\Z)", page, re.MULTILINE | re.DOTALL)[1].splitlines()
    header, _, *rows = ([cell.replace("`", "").strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {re.search(r"\w+", row[0])[0]: dict(zip(header, row, strict=True)) for row in rows}


def accepts(name, observations=BOX, actions=None, policy="MlpPolicy", **options):
    env = gymnasium.Env()
    env.observation_space = observations
    env.action_space = actions or (
        BOX if table(OVERVIEW, "Spaces")[name]["Box actions"] == "yes" else spaces.Discrete(2)
    )
    env.reset = lambda **_: (observations.sample(), {})
    try:
        getattr(baselines_tf2, name)(policy if observations is BOX else "MultiInputPolicy", env, **options)
    except (ValueError, TypeError):
        return "no"
    return "yes"


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_page_lists_every_argument_with_its_default(name):
    rows = table(PAGES[f"docs/algorithms/{name.lower()}.md"], "Arguments")
    parameters = inspect.signature(getattr(baselines_tf2, name)).parameters
    shared = {*table(OVERVIEW, "Arguments that they share"), "_init_setup_model", "args", "kwargs"}

    stated = {
        x: eval(row["Default"], {"math": math}) if row["Default"] else inspect.Parameter.empty
        for x, row in rows.items()
    }

    assert stated == {x: parameter.default for x, parameter in parameters.items() if x not in shared}


@pytest.mark.slow  # it builds a hundred models
@pytest.mark.parametrize("name", [name for name in ALGORITHMS if name != "HER"])
def test_the_overview_says_what_an_algorithm_takes(name):
    algorithm, stated = (
        getattr(baselines_tf2, name),
        table(OVERVIEW, "Spaces")[name] | table(OVERVIEW, "Features")[name],
    )
    arguments = inspect.signature(algorithm).parameters
    optional = "with data_parallel" if "data_parallel" in arguments else "no"

    found = {column: accepts(name, *pair) for column, pair in SPACES.items()}
    found["Recurrent policies"] = accepts(
        name, policy="MlpLstmPolicy", **({"nminibatches": 1} if name == "PPO2" else {})
    )
    found |= {x: "yes" if x in arguments else "no" for x in ("mask_actions", "optimizer", "n_step_returns")}
    found["One model under mpirun"] = "yes" if algorithm.data_parallel else optional

    assert found == {column: stated[column] for column in found}
