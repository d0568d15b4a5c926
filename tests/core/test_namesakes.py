"""A subclass that is older than an argument of the library keeps its own of that name."""

import numpy as np
import pytest

from baselines_tf2 import DQN, PPO2, SAC
from baselines_tf2.engine.backend import keras


class Earlier(PPO2):
    def __init__(self, policy, env, target_kl=1e-12, **kwargs):
        self.minibatch_size = "auto"
        super().__init__(policy, env, **kwargs)
        self.target_kl = target_kl


class PassingOn(PPO2):
    def __init__(self, policy, env, target_kl=None, **kwargs):
        super().__init__(policy, env, target_kl=target_kl, **kwargs)


def trained(algorithm, **options):
    model = algorithm("MlpPolicy", "CartPole-v1", n_steps=16, seed=0, **options).learn(16)
    return model, np.concatenate([x.ravel() for x in model.get_parameters().values()])


def test_the_library_neither_reads_nor_changes_a_subclasss_own_option(tmp_path):
    model, weights = trained(Earlier, target_kl=2e-12)
    model.save(tmp_path / "model")
    loaded = Earlier.load(tmp_path / "model")

    np.testing.assert_array_equal(weights, trained(PPO2)[1])
    assert (loaded.target_kl, loaded.minibatch_size) == (model.target_kl, model.minibatch_size) == (2e-12, "auto")
    plain = PPO2.load(tmp_path / "model")
    assert (plain.target_kl, plain.minibatch_size) == (None, None)
    plain.save(tmp_path / "plain")
    assert Earlier.load(tmp_path / "plain").target_kl == 1e-12


def test_class_attributes_and_properties_stay_the_subclasss(tmp_path):
    class Own(SAC):
        n_step_returns = 5
        compute_dtype = property(lambda self: np.float64)
        value_network = None

    Own("MlpPolicy", "Pendulum-v1").save(tmp_path / "model")
    own, plain = Own.load(tmp_path / "model"), SAC.load(tmp_path / "model")

    assert (own.n_step_returns, own.compute_dtype, own.value_network) == (5, np.float64, None)
    assert (plain.n_step_returns, plain.compute_dtype, plain.value_network) == (1, "float32", True)
    assert own.get_parameters().keys() == SAC("MlpPolicy", "Pendulum-v1").get_parameters().keys()


@pytest.mark.parametrize("is_input", [False, True])
def test_a_loss_sees_each_value_of_its_own_option_and_nothing_stops_early(is_input):
    class Penalized(Earlier):
        INPUTS = (*PPO2.INPUTS, "target_kl") if is_input else PPO2.INPUTS

        def loss(self, outputs, batch, inputs):
            total, terms = super().loss(outputs, batch, inputs)
            return total, terms | {"seen": inputs["target_kl"] if is_input else self.target_kl}

    model, _ = trained(Penalized, target_kl=0.25)
    first, model.target_kl = model._outputs, 0.5
    model.learn(16)

    assert (first["seen"], model._outputs["seen"]) == (0.25, 0.5) and "minibatch_steps" not in first


def test_an_extractor_keeps_an_argument_that_the_policy_has_gained():
    class Extractor(keras.layers.Flatten):
        def __init__(self, ortho_init=False):
            super().__init__()
            given.append(ortho_init)

    given = []
    for value in (True, "my way"):
        PPO2("MlpPolicy", "CartPole-v1", policy_kwargs={"features_extractor": Extractor, "ortho_init": value})

    assert set(given) == {True, "my way"}


def test_an_option_that_is_passed_on_is_the_librarys_also_after_load(tmp_path):
    PassingOn("MlpPolicy", "CartPole-v1", target_kl=0.5).save(tmp_path / "model")

    assert PassingOn.load(tmp_path / "model")._option("target_kl") == 0.5
    with pytest.raises(ValueError, match="target_kl"):
        PassingOn("MlpPolicy", "CartPole-v1", target_kl="high")


def test_a_subclasss_own_n_step_returns_are_not_applied_twice():
    class Summing(DQN):
        def __init__(self, *args, n_step_returns=3, **kwargs):
            super().__init__(*args, **kwargs)
            self.n_step_returns = n_step_returns

    model = Summing("MlpPolicy", "CartPole-v1").learn(40)

    assert "discounts" not in model.draw_batches(1)
