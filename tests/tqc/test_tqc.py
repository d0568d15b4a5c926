import copy

import numpy as np
import pytest

from baselines_tf2 import HER, SAC, TQC
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.engine.backend import tf
from baselines_tf2.tqc.losses import lowest_atoms, quantile_huber_loss
from tests.off_policy_tools import Walk, assert_same_weights, tiny

SOFT = [pytest.param(TQC, {}, id="TQC"), pytest.param(SAC, {"value_network": False}, id="SAC", marks=pytest.mark.slow)]


def test_the_highest_atoms_are_dropped():
    np.testing.assert_array_equal(lowest_atoms(tf.constant([[3.0, -1.0, 7.0, 2.0]]), 2), [[-1, 2]])


def test_a_quantile_is_pulled_by_the_side_on_which_a_target_lies():
    quantiles = tf.constant([[0.0, 3.0]])  # at the levels 1/4 and 3/4
    with tf.GradientTape() as tape:
        tape.watch(quantiles)
        loss = quantile_huber_loss(quantiles, tf.constant([[0.5]]))

    # The errors 0.5 and -2.5 have the Huber losses 0.125 and 2, the slopes 0.5 and -1, and both the weight 1/4.
    assert float(loss) == pytest.approx((0.125 + 2) / 4 / 2)
    np.testing.assert_allclose(tape.gradient(loss, quantiles), [[-0.5 / 4 / 2, 1 / 4 / 2]])


@pytest.mark.parametrize(("algorithm", "options"), SOFT)
def test_a_saved_model_and_a_copy_train_as_one_call_does(algorithm, options):
    whole, half = (
        tiny(algorithm, every=5, updates="0.4x", n_step_returns=2, **options).learn(steps) for steps in (20, 10)
    )
    half.save("half", include_replay=True)

    for model in (algorithm.load("half"), copy.deepcopy(half)):
        model.set_env(Walk())
        assert_same_weights(model.learn(10, reset_num_timesteps=False), whole)
    assert whole.n_updates == 8


@pytest.mark.slow
@pytest.mark.parametrize(("algorithm", "options"), SOFT)
def test_her_trains_and_loads_it(algorithm, options):
    env = BitFlippingEnv(4, continuous=True, max_steps=4)
    settings = {"learning_starts": 8, "batch_size": 4, "policy_kwargs": {"layers": [5]}}
    model = HER("MlpPolicy", env, algorithm, **settings, **options).learn(20)
    model.save("her")

    assert model.n_updates > 0
    assert_same_weights(HER.load("her"), model)


@pytest.mark.slow
def test_an_export_acts_as_the_model_does():
    model, observations = tiny(TQC), np.float32([[0.5, -1, 1], [2, 0, 1]])
    model.export("exported", "saved_model")

    (actions,) = tf.saved_model.load("exported").signatures["serving_default"](tf.constant(observations)).values()
    np.testing.assert_allclose(actions, model.predict(observations)[0], atol=1e-6)


def test_counts_that_leave_no_target_are_refused():
    with pytest.raises(ValueError, match="leaves none of a critic's 2 quantiles"):
        tiny(TQC, policy_kwargs={"layers": [5], "n_quantiles": 2}).learn(4)
    with pytest.raises(ValueError, match="n_critics must be a whole number"):
        tiny(TQC, policy_kwargs={"n_critics": 0})
