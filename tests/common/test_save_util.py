import io

import numpy as np
from gymnasium import spaces

from baselines_tf2.common import save_util


def test_data_round_trips_as_text():
    data = {"gamma": 0.9, "range": (-np.inf, 1), "action_space": spaces.Discrete(2)}
    assert save_util.json_to_data(save_util.data_to_json(data), {"gamma": 1}) == {**data, "gamma": 1}
    assert [save_util.is_json_serializable(item) for item in data.values()] == [True, True, False]


def test_parameters_are_an_npz_file():
    content = save_util.params_to_bytes({"a/w:0": np.eye(2), "b:0": np.float32(3)})
    assert np.load(io.BytesIO(content))["b:0"] == 3
    loaded = save_util.bytes_to_params(content, ["b:0", "a/w:0"])
    assert [(name, array.tolist()) for name, array in loaded.items()] == [("b:0", 3), ("a/w:0", [[1, 0], [0, 1]])]
