"""What a subclass adds through the public hooks is trained, logged and saved."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import baselines_tf2
from baselines_tf2 import A2C, ACKTR, DQN, PPO2, SAC, logger
from baselines_tf2.core import ActorCriticRLModel, BaseRLModel, OffPolicyRLModel
from baselines_tf2.core.hyperparameters import Amount
from baselines_tf2.engine.state import NonFiniteError
from tests.core.models import OFF_POLICY, ON_POLICY, changed, env_for, small
from tests.core.on_policy.toys import corridors, same_weights

DIAL = "model/dial/0_kernel:0"


def with_dial(name):
    """A subclass with one more weight, which starts at 0 and which a further term pulls towards ``goal``."""

    class Dialled(getattr(baselines_tf2, name)):
        def __init__(self, policy, env, goal: Amount = 1.0, **kwargs):
            self.goal = goal
            super().__init__(policy, env, **kwargs)

        def build_layers(self):
            self.dial = keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")
            self.dial.build((None, 1))
            return {"dial": self.dial}

        def gap(self):
            return tf.reduce_mean(tf.square(self.dial(tf.ones((1, 1))) - self.goal))

        def loss(self, *arguments):
            total, terms = super().loss(*arguments)
            return total + self.gap(), {**terms, "gap": self.gap()}

        def value_loss(self, *arguments):
            total, terms = super().value_loss(*arguments)
            return total + self.gap(), terms

        def losses(self, *arguments):
            losses, terms = super().losses(*arguments)
            part = "weights" if "weights" in losses else "critics"
            return {**losses, part: losses[part] + self.gap()}, {**terms, "gap": self.gap()}

    return Dialled


@pytest.fixture
def rows():
    logger.configure("logs", ["csv"])
    yield lambda: logger.read_csv("logs/progress.csv")
    logger.reset()


def test_the_classes_are_shallow():
    assert PPO2.__mro__ == (PPO2, ActorCriticRLModel, BaseRLModel, object)
    assert all(cls.__mro__ == (cls, OffPolicyRLModel, BaseRLModel, object) for cls in (DQN, SAC, baselines_tf2.TQC))


@pytest.mark.parametrize("name", [x for x in ON_POLICY + OFF_POLICY if x != "ACKTR"])
def test_a_subclasss_weight_is_trained_logged_and_saved(name, rows):
    cls = with_dial(name)
    model = small(name, cls, goal=2, verbose=1).learn(16, log_interval=1)
    model.save("model")

    loaded = cls.load("model")

    dial = model.get_parameters()[DIAL]
    assert 0 < dial < 1 and model.dial.kernel.numpy() == dial == loaded.dial.kernel.numpy()
    assert 1 < rows()["gap"].dropna().iloc[-1] <= 4 and loaded.goal == 2
    np.testing.assert_equal(loaded.get_training_state(False)["slots"], model.get_training_state(False)["slots"])


def test_layers_that_cannot_train_are_named():
    with pytest.raises(ValueError, match="cannot train build_layers' layers"):
        small("ACKTR", with_dial("ACKTR"))

    class Forgetful(with_dial("A2C")):
        loss = A2C.loss

    with pytest.warns(UserWarning, match="'dial' is not trained"):
        small("A2C", Forgetful).learn(8)


def test_a_setting_that_the_loss_reads_from_the_model_applies_when_it_changes(rows):
    model = small("A2C", with_dial("A2C"), learning_rate=0, verbose=1)

    with pytest.warns(UserWarning, match="Each change of goal compiles"):
        for model.goal in (1, 2, 3, 4):
            model.learn(8)

    assert rows()["gap"].tolist() == [1, 4, 9, 16]


@pytest.mark.parametrize("name", ON_POLICY)
def test_a_loss_that_is_assigned_is_not_mistaken_for_the_shared_one(name):
    small(name).learn(8)
    model = small(name)
    usual, before = model.loss, model.get_parameters()
    model.loss = lambda *arguments: (0 * usual(*arguments)[0], usual(*arguments)[1])

    model.learn(8)

    assert not [x for x in changed(before, model) if x.startswith("model/pi/")]


def test_a_script_may_keep_its_own_data_under_a_hooks_name():
    model, usual = small("DQN"), small("DQN")
    model.losses = []
    assert same_weights(model.learn(16), usual.learn(16))


def test_a_loss_sees_each_steps_transition_and_may_call_python():
    seen = []

    def look(*columns):
        seen.extend(np.column_stack(columns))
        return np.float32(0)

    class Watching(PPO2):
        def loss(self, outputs, batch, inputs):
            total, terms = super().loss(outputs, batch, inputs)
            columns = [batch.observations[:, 1], batch.next_observations[:, 1], batch.rewards, batch.dones]
            return total + tf.numpy_function(look, columns, tf.float32) * tf.ones(()), terms

    Watching("MlpPolicy", corridors(1, length=4), n_steps=4, nminibatches=2, noptepochs=1).learn(4)

    assert sorted(map(tuple, seen)) == [(0, 0.25, 0, 0), (0.25, 0.5, 0, 0), (0.5, 0.75, 0, 0), (0.75, 0, 7, 1)]


@pytest.mark.parametrize(
    "result, error, message",
    [
        (lambda values: tf.reduce_mean(values), TypeError, "loss must return the loss, and a dict"),
        (lambda values: (values, {}), ValueError, "scalar losses"),
        (lambda values: (tf.reduce_mean(values) + np.inf, {}), NonFiniteError, "last good weights"),
    ],
)
@pytest.mark.parametrize("algorithm", [A2C, ACKTR])
def test_a_bad_loss_is_explained_and_changes_nothing(algorithm, result, error, message):
    class Bad(algorithm):
        def loss(self, outputs, batch, inputs):
            return result(outputs.values)

    model = small(algorithm.__name__, Bad)
    before = model.get_parameters()

    with pytest.raises(error, match=message):
        model.learn(8)
    assert not changed(before, model)


def test_a_part_without_a_loss_is_named():
    class Partial(SAC):
        def losses(self, *arguments):
            losses, terms = super().losses(*arguments)
            return {"actor": losses["actor"]}, terms

    with pytest.raises(ValueError, match="no loss for critics"):
        small("SAC", Partial).learn(8)


class Reinforce(ActorCriticRLModel):
    n_steps, gamma, learning_rate = 4, 0.9, 0.01

    def __init__(self, policy, env, _init_setup_model=True, **kwargs):
        super().__init__(policy, env, _init_setup_model, **kwargs)

    def loss(self, outputs, batch, inputs):
        return -tf.reduce_mean(outputs.distribution.logp(batch.actions) * batch.returns), {}


def test_an_on_policy_algorithm_needs_only_a_loss():
    model = Reinforce("MlpPolicy", corridors(length=3), seed=0)
    before = model.get_parameters()

    model.learn(16).save("model")

    assert {name.split("/")[1][:2] for name in changed(before, model)} == {"pi"}
    assert same_weights(Reinforce.load("model", env_for("A2C")), model)
    with pytest.raises(ValueError, match="is a model of Reinforce, not of A2C"):
        A2C.load("model")
