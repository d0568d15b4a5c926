"""What was written against release 0.1.0 keeps working after its modules have moved."""

import importlib

import numpy as np
import pytest
import tensorflow as tf

from baselines_tf2 import PPO2, TD3
from baselines_tf2._moved import MOVED
from baselines_tf2.acer.update import acer_gradient
from baselines_tf2.common.base_class import ActorCriticRLModel
from baselines_tf2.common.experience.epochs import minibatch_order, run_epochs
from baselines_tf2.common.experience.replay import for_each_batch
from baselines_tf2.common.experience.rollout import RolloutGraph
from baselines_tf2.common.models.continuous_control import ContinuousControlModel
from baselines_tf2.common.networks.parts import Part
from baselines_tf2.common.noise import NormalActionNoise
from baselines_tf2.common.schedules import constfn
from baselines_tf2.ddpg.update import update_round
from baselines_tf2.engine.optimizers import adam, adam_slots, clip_by_norm, rmsprop
from baselines_tf2.engine.state import TrainingState
from baselines_tf2.storage import read_model
from baselines_tf2.td3.policies import TD3Policy
from tests.core.models import changed, env_for, small
from tests.core.on_policy.toys import same_weights


@pytest.mark.parametrize("former", MOVED)
def test_a_former_path_gives_the_very_objects_of_todays(former):
    module, home = (importlib.import_module(f"baselines_tf2.{x}") for x in (former, MOVED[former].split()[0]))
    own = {name: x for name, x in vars(home).items() if getattr(x, "__module__", None) == home.__name__}

    assert all(getattr(module, name) is x for name, x in own.items() if not name.startswith("_"))


def test_files_name_classes_by_the_paths_that_every_release_knows():
    noise = NormalActionNoise(np.zeros(2), np.ones(2))
    small("TD3", action_noise=noise, learning_rate=constfn(0.5)).save("model")

    assert read_model("model.zip").data["action_noise"].cls.module == "baselines_tf2.common.noise"
    assert type(TD3.load("model").action_noise) is NormalActionNoise and TD3.load("model").learning_rate(1) == 0.5


class FormerOnPolicy(ActorCriticRLModel):
    """As the manual of 0.1.0 had it: it lowers the critic's values."""

    ALGORITHM, n_steps = "Former", 4

    def __init__(self, policy, env, _init_setup_model=True):
        super().__init__(policy, env, _init_setup_model)

    def _initial_slots(self, size):
        return {"adam": adam_slots(size)}

    def _train(self, rollout, run):
        order = minibatch_order(self.np_random, self.n_batch, 2, 4)
        return self._compiled(self._update)({**rollout.inputs(), "order": order, "gamma": 0.9, "lam": 1})

    def _update(self, state, inputs):
        rollout = RolloutGraph(self._policy_object.network, inputs)
        loss, descend = lambda outputs, _: [tf.reduce_mean(outputs.values)], lambda *x: adam(*x, 0.25)
        state, _, means = run_epochs(rollout, state, inputs, loss, 1, descend, False)
        return state, {"loss": means[0]}

    def _log_row(self, outputs, update, run):
        return {"mine": float(outputs["loss"])}


def test_an_on_policy_algorithm_on_the_former_hooks(capsys):
    model = FormerOnPolicy("MlpPolicy", env_for("A2C"))
    model.verbose = 1

    model.learn(8).save("model")

    # Each of the four steps of Adam moves the bias, whose gradient is always 1, by the rate.
    assert FormerOnPolicy.load("model").get_parameters()["model/vf/b:0"] == pytest.approx(-1, abs=1e-4)
    assert "| mine " in capsys.readouterr().out


class FormerOffPolicy(ContinuousControlModel):
    """It adds the number of updates to every weight."""

    ALGORITHM, buffer_size, batch_size, train_freq, gradient_steps = "Former", 100, 2, 4, 3
    action_noise, random_exploration = None, 0.0

    def __init__(self, policy, env, _init_setup_model=True):
        super().__init__(policy, env, None, _init_setup_model, policy_base=TD3Policy)

    def _build(self):
        self._policy_object = self._make_policy()
        weights = self._policy_object.network.weights
        return TrainingState({"weights": weights, "target": Part(weights, list(weights.shapes), "target/")}, {})

    def _exploring_actions(self, observations):
        return np.full((len(observations), 2), 0.5, np.float32)

    def _train(self, count, run):
        return self._run_updates(self._draw(count), {"factor": 2})

    def _update(self, state, inputs):
        def step(carried, batch):
            return {"weights": carried["weights"] + inputs["factor"] * batch["actions"][0, 0]}, tf.zeros(1)

        return for_each_batch(step, {"weights": state["weights"]}, inputs, 1)[0], {}


def test_an_off_policy_algorithm_on_the_former_hooks():
    model = FormerOffPolicy("MlpPolicy", env_for("TD3")).learn(8, lambda *_: True)

    assert model.get_parameters()["model/pi/dense/bias:0"].tolist() == [6, 6] and not model.training_state.slots


def test_a_former_hook_of_a_built_in_algorithm_can_be_extended():
    class Counting(PPO2):
        calls = 0

        def _train(self, rollout, run):
            self.calls += 1
            return super()._train(rollout, run)

    model = small("PPO2", Counting).learn(16)

    assert model.calls == 2 and same_weights(model, small("PPO2").learn(16))


def test_the_former_updates_of_acer_and_ddpg_are_todays():
    acer, ddpg, clipped = small("ACER", replay_ratio=0), small("DDPG"), []
    before = ddpg.get_parameters()

    def former_acer(state, inputs):
        gradient, outputs = acer_gradient(RolloutGraph(acer.act_model.network, inputs), state, inputs, True, False)
        clipped.append(gradient.shape)
        gradient = clip_by_norm(gradient, inputs["max_grad_norm"])
        weights, _ = rmsprop(state["weights"], state["rmsprop"], gradient, inputs["learning_rate"], 0.99, 1e-5)
        return {"weights": weights}, outputs

    def former_ddpg(state, inputs):
        rows = {f"round/{name}": x for name, x in inputs["batches"].items()}
        return update_round(ddpg.policy_tf, ddpg.descent.group, state, {**inputs, **rows}, False)

    acer.compute_update, ddpg.compute_update = former_acer, former_ddpg

    for model, usual in ((acer, small("ACER", replay_ratio=0)), (ddpg, small("DDPG"))):
        np.testing.assert_allclose(*(x.learn(8).training_state.tensors()["weights"] for x in (model, usual)), atol=1e-6)
    assert clipped and changed(before, ddpg)
