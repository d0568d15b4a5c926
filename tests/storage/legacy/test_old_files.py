import io
import json
import os
import pickle

import numpy as np
import pytest
from gymnasium import spaces

from baselines_tf2.storage import read_model, read_statistics
from baselines_tf2.storage.legacy.keys import normalize_keys
from baselines_tf2.storage.legacy.parameter_lists import name_arrays
from baselines_tf2.storage.records import Opaque
from tests.storage.samples import FILES


def test_the_zip_and_the_pickle_of_one_model_agree():
    first, second = (read_model(FILES / name) for name in ("ppo2_tf1.zip", "ppo2_tf1.pkl"))
    assert first.hyperparameters == second.hyperparameters
    assert first.parameter_shapes == second.parameter_shapes
    np.testing.assert_equal(first.arrays, second.arrays)
    assert (first.algorithm, first.policy_name, first.action_space) == ("PPO2", "MlpPolicy", spaces.Discrete(2))
    assert first.parameter_shapes["model/shared_fc0/w:0"] == (4, 3)
    assert (first.data["cliprange"], first.data["cliprange_vf"]) == (0.2, None)


def test_old_statistics():
    whole, moments = read_statistics(FILES / "vecnormalize.pkl"), read_statistics(FILES / "obs_rms.pkl")
    np.testing.assert_equal(whole["obs_rms"], moments)
    assert moments["count"] == pytest.approx(16.0001)  # 16 steps on top of the starting count
    assert (whole["clip_obs"], whole["observation_space"].shape) == (5.0, moments["mean"].shape)


def test_every_reference_file_matches_its_manifest(shared):
    corpus = shared / "legacy-models"
    for entry in json.loads((corpus / "manifest.json").read_text()):
        file = read_model(corpus / entry["file"])
        assert (file.algorithm, file.policy_name) == (entry["algo"].upper(), entry["policy"])
        for key in ("observation_space", "action_space"):
            space, expected = file.data[key], entry[key]
            assert (type(space).__name__, list(space.shape)) == (expected["type"], expected["shape"])
            for name in {"low", "high", "n", "nvec"} & set(expected):
                assert np.all(np.ravel(getattr(space, name)) == np.array(expected[name], float))
        shapes = {item["name"]: tuple(item["shape"]) for item in entry["parameters"]}
        parameters = file.parameters(shapes)
        assert {name: array.shape for name, array in parameters.items()} == shapes
        for index, item in enumerate(entry["parameters"]):
            assert parameters[item["name"]] is file.arrays[item.get("index", index)]


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_calls_in_a_pickle_are_not_made(protocol):
    data = {"direct": MakesAFolder(), "in_array": np.array([MakesAFolder()]), "gamma": np.float32(0.5)}
    weights = np.arange(6, dtype=">f4").reshape(2, 3).T
    file = read_model(io.BytesIO(pickle.dumps((data, [weights]), protocol)))
    assert not os.path.exists("ran")
    assert isinstance(file.data["direct"], Opaque) and isinstance(file.data["in_array"], Opaque)
    assert file.data["gamma"] == 0.5
    assert file.arrays[0].tolist() == weights.tolist()


def test_shared_parts_cannot_multiply_without_end():
    value = []
    for _ in range(40):
        value = [value, value]
    with pytest.raises(ValueError, match="limit of 1,000,000 values"):
        read_model(io.BytesIO(pickle.dumps(({"x": value}, []))))


def test_keys_get_their_last_names():
    assert normalize_keys({"lam": 0.9, "nprocs": 1}, "ACKTR") == {"gae_lambda": 0.9, "policy_kwargs": {}}
    assert normalize_keys({"memory_limit": 7, "memory_policy": 0}, "DDPG") == {"buffer_size": 7, "policy_kwargs": {}}
    assert normalize_keys({"cliprange": 0.2, "cliprange_vf": -1}, "PPO2")["cliprange_vf"] == -1


DDPG = {"model/w": (1,), "target/w": (2,), "input/count": (3,)}
GAIL = {"model/w": (1,), "oldpi/w": (2,), "adversary/w": (3,)}


@pytest.mark.parametrize(
    ("expected", "sizes", "found"),
    [(DDPG, [1, 2, 1, 2, 3], 3), (DDPG, [1, 2], 2), (DDPG, [1], 1), (GAIL, [3, 1, 2, 3], 3)],
)
def test_bare_lists_get_their_names(expected, sizes, found):
    named = name_arrays([np.zeros(size) for size in sizes], expected, "It")
    assert [(name, array.shape) for name, array in named.items()] == list(expected.items())[:found]


def test_a_list_that_does_not_fit_says_where():
    with pytest.raises(ValueError, match=r"oldpi/w has the shape \(5,\) in the file and \(2,\)"):
        name_arrays([np.zeros(size) for size in (1, 5, 3)], GAIL, "It")
    with pytest.raises(ValueError, match="holds 9 arrays and the model has 3"):
        name_arrays([np.zeros(1)] * 9, GAIL, "It")
