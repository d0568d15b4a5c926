"""The two examples of extending the library learn, and need no private name."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest

from baselines_tf2 import HER, PPO2
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.storage import read_model
from tests.cli.commands import refusal, run

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module


@pytest.mark.parametrize("name", ["auxiliary_loss", "quantile_critics"])
def test_an_example_is_short_and_public(name):
    source = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8")

    assert len(source.splitlines()) <= 100
    assert not re.findall(r"(?:\.|def )_[a-z]\w*", source)


def test_the_auxiliary_loss_falls_while_the_policy_learns(example, capsys):
    score = example("auxiliary_loss").main("model.zip", 20_000)

    printed = capsys.readouterr().out
    errors = [float(x) for x in re.findall(r"dynamics_loss +\| (\S+)", printed)]
    assert score > 100  # at random, the pole stays up for about 22 steps
    assert errors[-1] < errors[0] / 4  # it falls 8 to 200 times, depending on the seed and on rounding
    assert "dynamics_coef=0.5" in printed and read_model("model.zip").format_version == 2
    with pytest.raises(ValueError, match="subclass DynamicsPPO, which has layers of its own"):
        PPO2.load("model.zip")


@pytest.mark.slow
def test_quantile_critics_learn(example):
    assert example("quantile_critics").main("model.zip", 8_000) > -700  # at random, about -1,200


def test_a_new_algorithm_trains_resumes_plays_and_exports_on_the_command_line(example, capsys):
    example("quantile_critics")
    train = "train --import quantile_critics --algo quantilecritics --env Pendulum-v1 -n 300 -o run --set batch_size="
    assert "batch_size must be a whole number" in refusal(capsys, f"{train}0")
    run(capsys, f"{train}4")
    run(capsys, "train --load run -n 100 -o again --import quantile_critics")

    assert "QuantileCritics on Pendulum-v1, deterministic" in run(
        capsys, "evaluate again -n 1 --import quantile_critics"
    )
    run(capsys, "export again out.onnx --import quantile_critics")
    stored = read_model("again/model.zip")
    assert (stored.data["batch_size"], stored.state["num_timesteps"]) == (4, 400) and Path("out.onnx").stat().st_size


def test_her_takes_a_new_algorithm(example):
    algorithm, env = example("quantile_critics").QuantileCritics, BitFlippingEnv(3, continuous=True, max_steps=3)
    HER("MlpPolicy", env, algorithm, batch_size=4).learn(300).save("her")

    loaded = HER.load("her")

    assert type(loaded.model) is algorithm and loaded.n_updates
    np.testing.assert_equal(algorithm.load("her").get_parameters(), loaded.get_parameters())
