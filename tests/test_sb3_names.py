import importlib
import inspect

import pytest

import baselines_tf2
from baselines_tf2 import DQN, HER, PPO2, SAC, _sb3, logger
from baselines_tf2.common.bit_flipping_env import BitFlippingEnv
from baselines_tf2.common.callbacks import CheckpointCallback
from baselines_tf2.common.evaluation import evaluate_policy
from baselines_tf2.core.settings import declared


def test_a_class_gets_an_answer_and_is_still_absent():
    with pytest.raises(ImportError, match="use PPO2"):
        from baselines_tf2 import PPO  # noqa: F401
    with pytest.raises(ImportError, match="progress_bar=True"):
        from baselines_tf2.common.callbacks import ProgressBarCallback  # noqa: F401
    with pytest.raises(AttributeError, match="use logger.logkv"):
        logger.record("a", 1)
    assert not hasattr(baselines_tf2, "PPO") and not hasattr(baselines_tf2, "ppo")


@pytest.mark.parametrize("module", _sb3.MODULES)
def test_a_module_gets_an_answer(module):
    with pytest.raises(ModuleNotFoundError, match="Stable Baselines3's name. Here, "):
        importlib.import_module(f"baselines_tf2.{module}")


def test_the_names_that_answers_give_exist():
    for algorithm, names in _sb3.RENAMED.items():
        known = declared(getattr(baselines_tf2, algorithm)).keys()
        assert known >= set(names.values()) and not known & names.keys()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PPO2("MlpPolicy", None, gae_lambda=0.9), "write lam"),
        (lambda: SAC("MlpPolicy", None, use_sde=True), "gSDE is not offered"),
        (lambda: HER("MlpPolicy", BitFlippingEnv(2), DQN, n_steps=3), "write n_step_returns"),
        (lambda: CheckpointCallback(1, ".", save_vecnormalize=True), "holds its VecNormalize"),
        (lambda: PPO2("MlpPolicy", "CartPole-v1", policy_kwargs={"activation_fn": 1}), "write act_fun"),
        (lambda: PPO2("CnnPolicy", "CartPole-v1", policy_kwargs={"features_extractor_class": 1}), "a Keras layer"),
        (lambda: PPO2("MlpPolicy", "CartPole-v1", policy_kwargs={"net_arch": {"pi": [4]}}), r"net_arch=\[{'pi'"),
        (lambda: SAC("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [4]}), "as layers"),
        (lambda: PPO2("MlpPolicy", "CartPole-v1").predict([0] * 4, episode_start=True), "write mask"),
        (lambda: DQN("MlpPolicy", "CartPole-v1").predict([0] * 4, episode_start=True), "write mask"),
        (lambda: evaluate_policy(None, None, warn=False), "warnings module"),
        (lambda: logger.Logger.CURRENT.record, "call logkv"),
        (lambda: PPO2.set_parameters, "call load_parameters"),
    ],
)
def test_arguments_keys_and_methods_get_answers(call, message):
    with pytest.raises((TypeError, ValueError, AttributeError), match=message):
        call()


def test_a_subclass_may_use_those_names_and_keeps_its_signature():
    class Own(PPO2):
        def __init__(self, *args, gae_lambda=0.5):
            super().__init__(*args, lam=gae_lambda, _init_setup_model=False)
            self.logger = self.device = "own"

    class Plain(PPO2):
        pass

    model = Own("MlpPolicy", None, gae_lambda=0.25)
    assert (model.lam, model.logger) == (0.25, "own") and "noptepochs" in inspect.signature(Plain).parameters
