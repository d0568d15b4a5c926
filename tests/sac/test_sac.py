import numpy as np
import pytest

from baselines_tf2 import SAC
from baselines_tf2.sac import MlpPolicy
from tests.off_policy_tools import first_gradient, numeric_gradient, q_value, record_updates, scramble, tiny, tower


def test_the_actors_gradient_passes_through_its_noise():
    model = tiny(SAC, every=4, ent_coef=0.3)
    weights, calls = scramble(model), record_updates(model)
    model.learn(4)
    ((rows, outputs),) = calls
    observations, noise = rows["observations"][0], rows["noise"][0]

    def loss(weights):
        mean, log_std = (tower(weights, "model/pi", head, observations) for head in ("dense", "dense_1"))
        log_std = log_std.clip(-20, 2)
        actions = np.tanh(mean + noise * np.exp(log_std))
        log_probs = -(noise**2) / 2 - log_std - np.log(2 * np.pi) / 2 - np.log(1 - actions**2 + 1e-6)
        return np.mean(0.3 * log_probs.sum(axis=1) - q_value(weights, "model", "qf1", observations, actions))

    expected = numeric_gradient(loss, weights, "model/pi")
    np.testing.assert_allclose(first_gradient(model, "adam")[: len(expected)], expected, rtol=1e-2, atol=1e-3)
    np.testing.assert_allclose(outputs["policy_loss"], loss(weights), rtol=1e-3)


def test_load_can_fix_or_free_the_entropy_coefficient():
    tiny(SAC, ent_coef="auto_0.5").save("learned")
    fixed = SAC.load("learned", ent_coef=0.1)
    fixed.save("fixed")

    assert "model/log_ent_coef:0" not in fixed.get_parameters()
    assert SAC.load("fixed", ent_coef="auto_2").get_parameters()["model/log_ent_coef:0"] == np.float32(np.log(2))


def test_without_a_value_network_the_critics_have_the_targets():
    model = tiny(SAC, value_network=False)
    model.save("twins")
    names = list(SAC.load("twins").get_parameters())

    assert not [name for name in names if "/vf/" in name]
    assert [x.replace("target/", "model/") for x in names if "target/" in x] == [x for x in names if "model/val" in x]
    assert model.policy_tf.qf1.shape[1] == 1 and model.policy_tf.value_fn is None


def test_value_network_cannot_change_and_needs_a_policy_that_follows_it():
    class Deaf(MlpPolicy):
        def __init__(self, *args, **_ignored):
            super().__init__(*args)

    model = tiny(SAC)
    model.save("model")
    model.value_network = False

    with pytest.raises(ValueError, match="value_network decides"):
        model.learn(4)
    with pytest.raises(ValueError, match="value_network decides"):
        SAC.load("model", value_network=False)
    with pytest.raises(ValueError, match="Deaf builds a value network"):
        tiny(SAC, policy=Deaf, value_network=False)
