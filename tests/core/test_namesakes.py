"""A subclass that is older than an argument of the library keeps its own of that name."""

import numpy as np
import pytest

from baselines_tf2 import DQN, PPO2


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
