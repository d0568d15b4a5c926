"""A user's layer does what it does under Keras' own ``predict`` and ``fit``."""

import random

import gymnasium
import keras
import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces
from keras import constraints, layers, regularizers

import baselines_tf2
from baselines_tf2 import A2C, PPO2, SAC
from baselines_tf2.storage import read_model
from tests.core.models import OFF_POLICY, ON_POLICY, env_for, small
from tests.core.on_policy.toys import corridors, same_weights, small_model

ROWS = np.random.RandomState(0).normal(3, 2, (5, 12)).astype(np.float32)


class Rows(gymnasium.Env):
    """Shows the rows in turn. Its bounds would hide them from an extractor that scaled them."""

    observation_space, action_space = spaces.Box(-1e10, 1e10, (12,)), spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.time = 0
        return ROWS[0], {}

    def step(self, action):
        self.time += 1
        return ROWS[self.time % 5], 0.0, False, False, {}


class Shrinking(A2C):
    """Its loss is Keras' mean squared error between the features and zero."""

    def loss(self, outputs, batch, inputs):
        return tf.reduce_mean(tf.square(outputs.features)), {}


class Penalty(layers.Layer):
    def call(self, x):
        self.add_loss(keras.ops.sum(keras.ops.abs(x)) / 50)
        return x


def adapted():
    layer = layers.Normalization()
    layer.adapt(ROWS)
    return layer


def reusing():
    inputs, dense = keras.Input([12]), layers.Dense(12, "tanh")
    attention = layers.MultiHeadAttention(2, 2)
    tokens = layers.Reshape((4, 3))(dense(dense(inputs)))
    return keras.Model(inputs, attention(tokens, tokens))


TRAINED = {
    "regularizers": lambda: [
        layers.Dense(4, kernel_regularizer="l2", bias_regularizer="l1", bias_initializer="ones"),
        layers.Dense(3, activity_regularizer=regularizers.L2(0.3)),
        Penalty(),
    ],
    "constraints": lambda: [
        layers.Dense(4, kernel_constraint=constraints.NonNeg()),
        layers.Dense(3, kernel_constraint=constraints.UnitNorm(), bias_constraint=constraints.MaxNorm(0.01)),
    ],
    "statistics": lambda: [
        adapted(),
        layers.Dense(4),
        layers.BatchNormalization(momentum=0.5),
        layers.PReLU(),
        layers.BatchNormalization(trainable=False),
        layers.SpectralNormalization(layers.Dense(3)),
    ],
    "sequences": lambda: [
        layers.Reshape((4, 3)),
        layers.Conv1D(4, 2),
        layers.GroupNormalization(2),
        layers.Bidirectional(layers.GRU(2)),
        layers.RMSNormalization(),
    ],
    "shared": lambda: [reusing()],
}
RANDOM = [
    *(layers.Dropout(0.5), layers.AlphaDropout(0.5), layers.GaussianNoise(1.0), layers.GaussianDropout(0.5)),
    *(layers.Reshape((2, 2, 3)), layers.RandomFlip(), layers.RandomRotation(0.2), layers.SpatialDropout2D(0.5)),
]


def sequential(parts):
    return keras.Sequential([keras.Input([12]), *parts, layers.Flatten()])


def shrinking(extractor, **options):
    settings = {"n_steps": 4, "optimizer": "sgd", "learning_rate": 0.01, "max_grad_norm": None, "seed": 0, **options}
    return Shrinking("MlpPolicy", Rows(), policy_kwargs={"features_extractor": extractor, "net_arch": []}, **settings)


def features(model):
    network = model.policy_object.network
    return network(network.weights.split(network.weights.tensor), tf.constant(ROWS)).features


@pytest.mark.parametrize("kind", TRAINED)
def test_an_update_is_a_step_of_fit_and_the_model_then_acts_as_predict_also_after_load(kind):
    extractor, reference = (sequential(TRAINED[kind]()) for _ in range(2))
    reference.set_weights(extractor.get_weights())
    reference.compile(keras.optimizers.SGD(0.01), "mse", run_eagerly=True)
    reference.train_on_batch(ROWS[:4], np.zeros((4, reference.output_shape[1])))

    model = shrinking(extractor).learn(4)
    model.save("model")

    for ours, theirs in zip(extractor.get_weights(), reference.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    for each in (model, Shrinking.load("model")):
        np.testing.assert_allclose(features(each), reference(ROWS, training=False), atol=1e-4)


def test_random_layers_are_off_in_acting_and_draw_anew_in_each_step_as_the_seed_says():
    drawn = []

    class Watching(PPO2):
        def loss(self, outputs, batch, inputs):
            look = tf.numpy_function(
                lambda x: drawn.append(np.sort(x, None)) or np.float32(0), [outputs.features], tf.float32
            )
            return super().loss(outputs, batch, inputs)[0] + look, {}

    options = {"n_steps": 5, "nminibatches": 1, "noptepochs": 2, "seed": 0}
    for _ in range(2):
        extractor = keras.models.clone_model(sequential(RANDOM))
        model = Watching("MlpPolicy", Rows(), policy_kwargs={"features_extractor": extractor}, **options).learn(10)

    np.testing.assert_array_equal(features(model), ROWS)
    np.testing.assert_array_equal(drawn[:4], drawn[4:])
    assert len({x.tobytes() for x in drawn}) == 4 and model.policy_object.actor.act.in_numpy


def test_an_operation_that_xla_lacks_trains_without_it():
    extractor = sequential([layers.Reshape((2, 2, 3)), layers.RandomRotation(0.2), layers.Dense(2)])
    before = extractor.get_weights()[0]
    assert not np.array_equal(shrinking(extractor).learn(4).get_parameters()["model/extractor/0_kernel:0"], before)


class Noisy(layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.seeds = keras.random.SeedGenerator(1)

    def call(self, x):
        return x + keras.random.normal(keras.ops.shape(x), seed=self.seeds) * keras.random.uniform(())


def test_a_layer_that_always_draws_does_so_in_acting():
    model = shrinking(Noisy()).learn(4)
    assert len({float(model.value(ROWS[:1])[0]) for _ in range(3)}) == 3


def normalizing():
    return keras.Sequential([layers.Dense(3), layers.BatchNormalization(), layers.Dropout(0.1)])


@pytest.mark.parametrize("name", [x for x in ON_POLICY + OFF_POLICY if x != "ACKTR"])
def test_every_algorithm_trains_a_features_extractor_and_resumes_exactly(name):
    model = small(name, policy_kwargs={"features_extractor": normalizing()}).learn(16)
    model.save("model", include_replay=True)
    loaded = getattr(baselines_tf2, name).load("model")

    means = {key: x for key, x in model.get_parameters().items() if "moving_mean" in key and "target" not in key}
    assert len(means) == (
        2 if name in ("SAC", "TQC", "TD3", "DDPG", "TRPO") else 1
    )  # the critics', or TRPO's earlier ones
    assert all(x.any() for x in means.values()) and same_weights(loaded, model)
    if name == "SAC":
        for each in (model, loaded):
            each.set_env(env_for(name))
            each.learn(8, reset_num_timesteps=False)
        assert same_weights(loaded, model)


@pytest.mark.slow
def test_acktr_and_recurrent_policies_take_one_too():
    for name, policy in (("ACKTR", "MlpPolicy"), ("A2C", "MlpLstmPolicy")):
        extractor = keras.Sequential([layers.Dense(3, kernel_constraint="non_neg"), layers.Dropout(0.1)])
        small_model(name, corridors(), policy, policy_kwargs={"features_extractor": extractor}).learn(8)
        assert extractor.weights[0].numpy().min() == 0 and extractor.weights[1].numpy().any()


def test_targets_run_in_inference_mode():
    seen = []

    class Spy(layers.Layer):
        def call(self, x, training=False):
            seen.append(training)
            return x

    model = small("DQN", policy_kwargs={"features_extractor": Spy()})
    model.learn(8)

    assert seen[-3:] == [
        False,
        False,
        True,
    ]  # the choice of the next action, its value, and the values that are trained


def test_a_cnn_extractor_never_trains_its_statistics_and_says_when_scaling_blinds_it():
    extractor = normalizing()
    small_model("A2C", corridors(), "CnnPolicy", policy_kwargs={"cnn_extractor": extractor}).learn(8)
    assert not extractor.layers[1].moving_mean.numpy().any()
    with pytest.warns(UserWarning, match="bounds, which reach 1e.10.*features_extractor"):
        A2C("CnnPolicy", Rows(), policy_kwargs={"cnn_extractor": layers.Dense(2)})


def test_trainable_applies_from_the_next_update_at_any_depth_in_the_critics_too_and_is_saved():
    extractor = keras.Sequential([keras.Sequential([layers.Dense(3)]), layers.Dense(3)])
    model = small("SAC", policy_kwargs={"features_extractor": extractor}).learn(8)

    def moving(model):
        before = model.get_parameters()
        after = model.learn(8).get_parameters()
        names = [name for name in before if "extractor" in name and "target" not in name]
        return [name.split("extractor/")[1][0] for name in names if not np.array_equal(before[name], after[name])]

    extractor.layers[0].trainable, extractor.layers[1].bias.trainable = False, False
    assert moving(model) == ["2", "2"]
    model.save("model")
    assert moving(SAC.load("model", env_for("SAC"))) == ["2", "2"] and read_model("model.zip").format_version == 2
    extractor.layers[0].trainable = extractor.layers[1].bias.trainable = True
    assert moving(model) == list("01230123")


def test_the_seed_decides_the_weights_that_an_extractor_has_yet_to_make():
    def first_kernel(seed):
        random.seed()
        return shrinking(keras.Sequential([layers.Dense(2)]), seed=seed).get_parameters()["model/extractor/0_kernel:0"]

    assert np.array_equal(first_kernel(1), first_kernel(1)) and not np.array_equal(first_kernel(1), first_kernel(2))


def test_mixed_precision_trains_and_other_weights_are_refused():
    extractor = layers.Dense(3, dtype="mixed_bfloat16")
    small("SAC", policy_kwargs={"features_extractor": extractor}).learn(8)
    assert extractor.bias.numpy().any()
    with pytest.raises(ValueError, match=r"has \S*kernel \(float64\)"):
        shrinking(layers.Dense(3, dtype="float64"))


def test_a_layer_in_two_parts_is_refused():
    class Twice(A2C):
        def build_layers(self):
            return {"again": self.policy_kwargs["features_extractor"]}

    with pytest.raises(ValueError, match="belongs to two parts"):
        Twice("MlpPolicy", Rows(), policy_kwargs={"features_extractor": layers.Dense(2)})


def test_an_extractor_may_be_a_class_and_may_feed_the_actor_and_the_critic_apart():
    inputs = keras.Input([12])
    split = keras.Model(inputs, {"pi": layers.Dense(2)(inputs), "vf": layers.Dense(3)(inputs)})

    shapes = {name: x.shape for name, x in shrinking(split).get_parameters().items()}
    by_class = A2C("CnnPolicy", Rows(), policy_kwargs={"features_extractor": layers.Dense, "units": 7})

    assert (shapes["model/pi/w:0"], shapes["model/vf/w:0"]) == ((2, 2), (3, 1))
    assert by_class.get_parameters()["model/vf/w:0"].shape == (7, 1)


@pytest.mark.parametrize("name", ["A2C", "DQN"])
def test_act_fun_may_be_a_name_or_a_layer_without_weights(name):
    def answer(act_fun):
        model = small(name, policy_kwargs={"act_fun": act_fun})
        return model.action_probability(np.ones(model.observation_space.shape))

    for act_fun in ("elu", layers.ELU):
        np.testing.assert_allclose(answer(act_fun), answer(tf.nn.elu), rtol=1e-6)
    for wrong in (layers.PReLU(), "elo"):
        with pytest.raises((TypeError, ValueError), match="act_fun"):
            answer(wrong)
