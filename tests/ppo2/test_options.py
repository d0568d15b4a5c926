"""The options beyond Stable Baselines' PPO2 and A2C, and those of their policies."""

import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2 import PPO2
from baselines_tf2.common.policies import MlpPolicy
from baselines_tf2.storage import read_model
from tests.core.on_policy.toys import corridors, same_weights, small_model

BOX = spaces.Box(-1, 1, (2,), np.float32)


def trained(algorithm="PPO2", **options):
    """A model after one update, and that update's inputs and outputs."""
    model, seen = small_model(algorithm, corridors(length=3), **options), {}
    run_update = model.run_update

    def recording(inputs):
        outputs = run_update(inputs)
        seen.update(inputs, **outputs)
        return outputs

    model.run_update = recording
    return model.learn(8), seen


@pytest.mark.parametrize("recompute", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_target_kl_ends_the_update_as_if_it_had_had_fewer_epochs(recompute):
    options = {"nminibatches": 1, "learning_rate": 0.02, "cliprange": 9, "recompute_advantages": recompute}
    stopped, seen = trained(noptepochs=30, target_kl=0.003, **options)
    steps = int(seen["minibatch_steps"])
    short, _ = trained(noptepochs=steps, **options)

    assert 1 < steps < 30
    for name, tensor in short.training_state.tensors().items():
        np.testing.assert_allclose(stopped.training_state.tensors()[name], tensor, atol=1e-6)
    assert trained(noptepochs=30, target_kl=1e9, **options)[1]["minibatch_steps"] == 30


@pytest.mark.parametrize("algorithm", ["PPO2", pytest.param("A2C", marks=pytest.mark.slow)])
def test_normalize_advantage_decides_whether_the_advantages_mean_counts(algorithm):
    # Before the first step PPO2's ratios are 1. A2C's policy is all but uniform, so its log-probabilities are -log 2.
    options, factor = ({"nminibatches": 1, "noptepochs": 1}, -1) if algorithm == "PPO2" else ({}, np.log(2))
    raw, normalized = (trained(algorithm, normalize_advantage=x, **options)[1] for x in (False, True))

    assert raw["advantages"] > 1
    assert raw["policy_loss"] == pytest.approx(factor * raw["advantages"], rel=0.02)
    assert normalized["policy_loss"] == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize(
    ("policy", "size", "n_envs", "shape"),
    [
        ("MlpPolicy", 4, 3, (3, 4)),
        ("MlpPolicy", 5, 3, (2, 5)),
        ("MlpPolicy", 64, 1, (1, 4)),
        ("MlpLstmPolicy", 8, 6, (3, 2)),
        ("MlpLstmPolicy", 2, 3, (3, 1)),
    ],
)
def test_minibatch_size_holds_after_load_with_another_number_of_envs(policy, size, n_envs, shape):
    small_model("PPO2", corridors(2), policy, minibatch_size=size, nminibatches=7).save("model")
    model, orders = PPO2.load("model", corridors(n_envs)), []
    model.run_update = lambda inputs: orders.append(inputs["order"]) or {}
    model.learn(4 * n_envs)

    assert orders[0].shape == (2, *shape)


def test_nminibatches_given_to_load_replaces_a_stored_minibatch_size():
    small_model("PPO2", corridors(), minibatch_size=3).save("model")

    assert PPO2.load("model", nminibatches=2).minibatch_size is None
    assert PPO2.load("model", nminibatches=2, minibatch_size=5).minibatch_size == 5


@pytest.mark.parametrize("policy", ["MlpPolicy", "MlpLstmPolicy"])
def test_policies_start_as_they_are_told(policy):
    options = {"layers": [64], "log_std_init": -2, "ortho_init": False}
    weights = small_model("A2C", corridors(action_space=BOX), policy, policy_kwargs=options).get_parameters()

    np.testing.assert_array_equal(weights["model/pi/logstd:0"], [[-2, -2]])
    for kernel in (x for name, x in weights.items() if name.endswith(("/w:0", "/wx:0", "/wh:0"))):
        assert 0.9 < np.abs(kernel).max() * np.sqrt(len(kernel)) <= 1


def test_a_lost_subclass_keeps_its_start_and_the_defaults_stay_out_of_files():
    class Narrow(MlpPolicy):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, log_std_init=-1.0, **kwargs)

    model = small_model("PPO2", corridors(action_space=BOX), Narrow)
    model.save("model")

    assert same_weights(model, PPO2.load("model"))
    assert model.policy_object.recipe.keywords.keys() & {"log_std_init", "ortho_init"} == {"log_std_init"}


@pytest.mark.parametrize(
    ("algorithm", "options", "version"),
    [("PPO2", {}, 1), ("PPO2", {"target_kl": 0.1}, 3), ("A2C", {"normalize_advantage": True}, 3)],
)
def test_a_file_that_an_earlier_release_would_train_differently_has_a_later_version(algorithm, options, version):
    small_model(algorithm, corridors(), **options).save("model")

    assert read_model("model.zip").format_version == version


def test_a_start_that_cannot_apply_is_named():
    with pytest.warns(UserWarning, match="log_std_init has no effect"):
        small_model("PPO2", corridors(), policy_kwargs={"log_std_init": -1})
    with pytest.raises(ValueError, match="ortho_init must be True or False"):
        small_model("PPO2", corridors(), policy_kwargs={"ortho_init": "no"})
