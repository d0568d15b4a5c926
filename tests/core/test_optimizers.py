"""``optimizer=`` does what Keras does, and frozen weights stay."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import baselines_tf2
from baselines_tf2 import A2C
from baselines_tf2.core.keras_optimizer import KerasRule
from baselines_tf2.storage import read_model
from tests.core.models import OFF_POLICY, ON_POLICY, changed, env_for, small
from tests.core.on_policy.toys import same_weights

WITH_OPTIMIZER = ["PPO2", "A2C", "DQN", "SAC", "TD3"]
BUILT_IN = [name for name, x in vars(keras.optimizers).items() if isinstance(x, type) and "Optimizer" not in name]
BUILT_IN = [name for name in BUILT_IN if name != "ScheduleFreeAdamW"]
VARIANTS = [("SGD", {"momentum": 0.9, "nesterov": True}), ("Adam", {"amsgrad": True, "clipnorm": 0.5})]
VARIANTS += [
    ("AdamW", {"weight_decay": 0.5, "global_clipnorm": 0.5}),
    ("RMSprop", {"centered": True, "clipvalue": 0.1}),
]


@pytest.mark.parametrize("name, options", [*((name, {}) for name in BUILT_IN), *VARIANTS])
def test_each_of_keras_optimizers_steps_as_it_does_on_variables(name, options):
    if name == "Muon" and keras.__version__.startswith("3.12"):
        pytest.skip("Keras' own Muon fails on TensorFlow's variables in this version")
    generator, shapes = np.random.RandomState(0), {"a/w:0": (3, 2), "a/b:0": (2,)}
    flat, *gradients = generator.normal(size=(4, 8)).astype(np.float32)
    variables = [keras.Variable(flat[:6].reshape(3, 2)), keras.Variable(flat[6:])]
    reference, rule = (getattr(keras.optimizers, name)(**options) for _ in range(2))
    rule = KerasRule(rule, shapes)
    step, slots = tf.function(lambda *x: rule.step(*x, {}), jit_compile=True), rule.slots(8)

    for rate, gradient in zip((0.1, 0.05, 0.2), gradients, strict=True):
        reference.learning_rate = rate
        reference.apply([tf.constant(gradient[:6].reshape(3, 2)), tf.constant(gradient[6:])], variables)
        flat, slots = step(*map(tf.convert_to_tensor, (flat, slots, gradient, rate)))

    np.testing.assert_allclose(flat, np.concatenate([x.numpy().ravel() for x in variables]), rtol=1e-4, atol=1e-5)


def test_the_step_counter_is_exact_beyond_the_range_of_float32():
    rule = KerasRule(keras.optimizers.SGD(), {"w": (1,)})
    slots = tf.constant([1.0, 2.0**24 - 1, 0.0])
    assert rule.step(tf.zeros(1), slots, tf.zeros(1), tf.constant(0.0), {})[1].numpy().tolist() == [2, 0, 0]


@pytest.mark.parametrize("name", WITH_OPTIMIZER)
def test_a_keras_optimizer_trains_and_its_state_is_saved(name):
    given = keras.optimizers.AdamW(weight_decay=10.0, beta_1=0.5)
    model = small(name, optimizer=given).learn(16)
    model.save("model", include_replay=True)

    loaded = getattr(baselines_tf2, name).load("model", env_for(name))

    assert not same_weights(model, small(name).learn(16)) and not given.built
    assert loaded.optimizer.get_config() | {"name": 0} == given.get_config() | {"name": 0}
    model.set_env(env_for(name))
    assert same_weights(*(x.learn(16, reset_num_timesteps=False) for x in (model, loaded)))
    assert read_model("model.zip").format_version == 2


def test_the_models_rate_is_the_rate_and_weights_can_be_spared_the_decay():
    optimizer = keras.optimizers.SGD(weight_decay=2.0)
    optimizer.exclude_from_weight_decay(var_names=["/vf/"])
    small("A2C", optimizer=optimizer, learning_rate=0.1, max_grad_norm=0).save("model")
    model = A2C.load("model", env_for("A2C"))
    before = model.get_parameters()

    after = model.learn(8).get_parameters()

    np.testing.assert_allclose(after["model/pi/w:0"], before["model/pi/w:0"] * (1 - 0.1 * 2), rtol=1e-6)
    np.testing.assert_array_equal(after["model/vf/w:0"], before["model/vf/w:0"])


class Signed(keras.optimizers.Optimizer):
    def __init__(self, learning_rate=0.001, **kwargs):
        super().__init__(learning_rate, **kwargs)

    def update_step(self, gradient, variable, learning_rate):
        self.assign_sub(variable, learning_rate * keras.ops.sign(gradient))


def test_another_optimizer_starts_afresh_whether_loaded_or_assigned():
    small("A2C", learning_rate=0.25).learn(8).save("usual")
    A2C.load("usual", optimizer=Signed()).save("signed")
    assigned = A2C.load("usual", env_for("A2C"))
    assigned.optimizer, before = Signed(), assigned.get_parameters()

    for model in (A2C.load("signed", env_for("A2C")), assigned):
        np.testing.assert_allclose(abs(model.learn(8).get_parameters()["model/vf/b:0"] - before["model/vf/b:0"]), 0.25)
    assert A2C.load("signed", optimizer=None).training_state.slots["rmsprop"][0] == 1


@pytest.mark.parametrize(
    "optimizer, message",
    [
        (lambda: keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.1, 10)), "is a schedule"),
        (lambda: keras.optimizers.Adam(use_ema=True), "use_ema is not supported"),
        (lambda: keras.optimizers.Adam(gradient_accumulation_steps=2), "larger minibatches"),
        (lambda: keras.optimizers.LossScaleOptimizer(keras.optimizers.Adam()), "that it wraps"),
        (lambda: keras.optimizers.Adam, "must be None or a Keras optimizer"),
        pytest.param(
            lambda: "ScheduleFreeAdamW",
            "keeps a copy of the weights",
            marks=pytest.mark.skipif(not hasattr(keras.optimizers, "ScheduleFreeAdamW"), reason="an older Keras"),
        ),
        (lambda: "Adamw2", "defines the optimizer Adamw2"),
    ],
)
def test_what_cannot_work_is_refused_by_name(optimizer, message):
    with pytest.raises(ValueError, match=message):
        small("PPO2", optimizer=optimizer())


def test_what_has_no_effect_is_reported():
    with pytest.warns(UserWarning, match="learning_rate of 0.5 is not used"):
        small("PPO2", optimizer=keras.optimizers.Adam(0.5))
    optimizer = keras.optimizers.AdamW()
    optimizer.exclude_from_weight_decay(var_names=["bias"])
    with pytest.warns(UserWarning, match="matches no weight with 'bias'"):
        small("PPO2", optimizer=optimizer)


@pytest.mark.parametrize("name", ON_POLICY + OFF_POLICY)
def test_frozen_weights_stay_in_spite_of_momentum_and_after_load(name):
    model = small(name).learn(16)
    frozen = model.freeze("*fully_connected/*" if name == "DQN" else "*fc0/*")
    before = model.get_parameters()
    model.learn(16).save("model")
    loaded = type(model).load("model", env_for(name)).learn(16)

    for each in (model, loaded):
        assert frozen and changed(before, each) and not set(changed(before, each)) & set(frozen)
    assert loaded.unfreeze() == frozen
    assert set(changed(before, loaded.learn(16))) & set(frozen)


def test_a_frozen_weight_does_not_decay_and_a_wrong_name_is_refused():
    model = small("PPO2", optimizer="adamw")
    before = model.get_parameters()

    assert model.freeze("model/pi/") == ["model/pi/w:0", "model/pi/b:0"]
    assert "model/pi/w:0" not in changed(before, model.learn(8))
    with pytest.raises(ValueError, match="No trained weight matches 'pi'. Their names are: model/shared_fc0/w:0"):
        model.freeze("pi")
    assert isinstance(model.optimizer, keras.optimizers.AdamW)
