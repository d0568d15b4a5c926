"""Policies that old files hold by value.

``policies_by_value.zip`` has their source, and their pickles from several versions of Python and cloudpickle.
"""

import base64
import functools
import json
import os
import sys

import gymnasium
import numpy as np
import pytest

from baselines_tf2 import A2C
from baselines_tf2.core.saving import open_model
from baselines_tf2.engine.backend import keras, tf
from tests.storage.samples import FILES, members_of, zipped

PICKLES = json.loads(members_of("policies_by_value.zip")["pickles.json"])
MLP = {"feature_extraction": "mlp"}
ELU = {"act_fun": tf.nn.elu, **MLP}


def squeeze(images, width):
    return images[:, :width]


# The stored policy_kwargs, and the library's class with the arguments that reach it.
RECIPES = {
    "TwoArgumentSuper": (
        {},
        "common.FeedForwardPolicy",
        {"net_arch": [{"pi": [3, 2], "vf": [2]}], "act_fun": tf.nn.relu, **MLP},
    ),
    "Named": ({"width": 4, "depth": 2}, "common.FeedForwardPolicy", {"layers": [4, 4], **ELU}),
    "Explicit": ({}, "common.FeedForwardPolicy", {"net_arch": [3, {"pi": [2], "vf": [4]}], **ELU}),
    "ThroughModule": ({}, "common.FeedForwardPolicy", {"layers": [2], "act_fun": keras.activations.relu, **MLP}),
    "Edited": (
        {"width": 5},
        "common.MlpPolicy",
        {"net_arch": [3, {"pi": [2, 5, 6], "vf": [4]}], "act_fun": tf.nn.softplus},
    ),
    "Computed": ({}, "common.MlpPolicy", {"net_arch": [4, 2, {"pi": [2, 2], "vf": [3]}]}),
    "Skipping": ({}, "common.FeedForwardPolicy", {"layers": [2], **MLP}),
    "Bare": ({"net_arch": [2]}, "common.MlpPolicy", {"net_arch": [2]}),
    "Grandchild": ({}, "common.FeedForwardPolicy", {"layers": [3], **ELU}),
    "Mixed": ({}, "common.MlpPolicy", {"act_fun": tf.nn.elu}),
    "Recurrent": (
        {},
        "common.LstmPolicy",
        {"n_lstm": 3, "net_arch": [2, "lstm", {"vf": [2], "pi": [3]}], "layer_norm": True, **MLP},
    ),
    "PresetRecurrent": ({}, "common.MlpLstmPolicy", {"n_lstm": 2, "layers": [2]}),
    "Extracting": ({}, "common.FeedForwardPolicy", {"cnn_extractor": squeeze, "width": 2}),
    "Dqn": ({}, "deepq.FeedForwardPolicy", {"layers": [3], "layer_norm": True, "dueling": False, **MLP}),
    "PresetDqn": ({}, "deepq.LnMlpPolicy", {"layers": [2], "dueling": True}),
    "Sac": ({}, "sac.FeedForwardPolicy", {"layers": [3], **ELU}),
    "Td3": ({}, "td3.FeedForwardPolicy", {"layers": [3, 2], **ELU}),
    "Ddpg": ({}, "ddpg.FeedForwardPolicy", {"layers": [3, 2], **ELU}),
}
REFUSALS = {
    "Halving": r"define or import Halving.*Copy class Halving\(MlpPolicy\), def squeeze from",
    "Stepping": "it defines value",
    "Lambda": "it passes a lambda",
    "Redesigned": "it sets attributes after",
    "Writing": "it uses builtins.open",
    "Huge": "layer of 1,000,000,000 units",
}


def opened(name, writer="python3.7-cloudpickle1.6.0", policy_kwargs=None, **options):
    members = members_of("a2c_by_value.zip")
    policy = {":serialized:": base64.b64encode(bytes.fromhex(PICKLES[writer][name])).decode()}
    data = json.loads(members["data"]) | {"policy": policy, "policy_kwargs": policy_kwargs}
    return open_model(zipped({**members, "data": json.dumps(data)}), **options)


@pytest.mark.parametrize("writer", PICKLES)
def test_every_spelling_gives_its_recipe(writer):
    for name, (policy_kwargs, cls, keywords) in RECIPES.items():
        stored = opened(name, writer, policy_kwargs)
        recipe = stored.get("policy")
        found = f"{recipe.func.__module__.split('.')[1]}.{recipe.func.__name__}"
        assert (found, recipe.keywords, stored.get("policy_kwargs")) == (cls, keywords, {}), name
    closed = opened("Closed", writer).get("policy").keywords
    assert closed["net_arch"] == [3] and closed["act_fun"](-2.0) == -1


@pytest.mark.parametrize("name", REFUSALS)
def test_a_class_that_does_more_must_be_defined(name):
    with pytest.raises(ValueError, match=REFUSALS[name]):
        opened(name).get("policy")
    assert os.listdir() == []


def test_a_function_that_is_passed_on_must_be_the_users(monkeypatch):
    monkeypatch.delattr(sys.modules[__name__], "squeeze")
    with pytest.raises(ValueError, match="define or import squeeze"):
        opened("Extracting").get("policy")
    other = functools.partial(tf.multiply, y=2)
    assert opened("Extracting", custom_objects={"squeeze": other}).get("policy").keywords["cnn_extractor"] is other


def test_replaced_policy_kwargs_go_through_the_constructor():
    stored = opened("Named", policy_kwargs={"width": 4}, custom_objects={"policy_kwargs": {"act": tf.sin}})
    assert stored.get("policy").keywords == {"layers": [2, 2], "act_fun": tf.sin, **MLP}


def test_such_a_model_acts_as_it_did_and_trains_and_saves():
    observation = np.random.RandomState(0).uniform(-1, 1, (1, 4))
    before = [[0.6264524, 0.3735475]]  # from Stable Baselines 2.10.2
    model = A2C.load(FILES / "a2c_by_value.zip", policy_kwargs={})
    np.testing.assert_allclose(model.action_probability(observation), before, atol=1e-6)

    env = gymnasium.make("CartPole-v1")
    model.set_env(gymnasium.wrappers.TransformObservation(env, np.tanh, model.observation_space))
    model.set_random_seed(0)
    model.learn(10).save("again")

    trained = model.action_probability(observation)
    assert not np.allclose(trained, before, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(A2C.load("again").action_probability(observation), trained)
