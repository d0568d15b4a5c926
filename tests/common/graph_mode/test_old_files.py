"""Models that Stable Baselines 2.10.2 saved with TF1-style policies, beside what it predicted with them."""

import contextlib
from pathlib import Path

import numpy as np
import pytest

import baselines_tf2
from baselines_tf2.common.models.keras_names import match_old_names
from tests.common.graph_mode import old_policies  # noqa: F401  (load finds the classes among the imported modules)

FILES = Path(__file__).with_name("files")
WITH_COPIES = ("ppo2_keras", "dqn_keras", "sac_keras")


@pytest.mark.parametrize("name", sorted(path.stem for path in FILES.glob("*.zip")))
def test_old_file_predicts_the_same(name):
    with np.load(FILES / "expected.npz") as archive:
        expected = {key.split("/")[1]: archive[key] for key in archive if key.startswith(f"{name}/")}

    with pytest.warns(UserWarning, match="separate weights") if name in WITH_COPIES else contextlib.nullcontext():
        model = getattr(baselines_tf2, name.split("_")[0].upper()).load(FILES / name)

    state = None
    for step, obs in enumerate(expected["obs"]):
        mask = [False, step == 2]
        if "proba" in expected:
            np.testing.assert_allclose(model.action_probability(obs, state, mask), expected["proba"][step], atol=1e-4)
        actions, state = model.predict(obs, state, mask, deterministic=True)
        np.testing.assert_allclose(actions, expected["actions"][step], atol=1e-4)
    if "state" in expected:
        np.testing.assert_allclose(state, expected["state"], atol=1e-4)


def test_layers_are_matched_in_order_whatever_their_numbers():
    stored = {"model/dense_1/kernel:0": np.zeros(2), "model/dense_4/kernel:0": np.ones(2)}

    matched = match_old_names(stored, {"model/dense/kernel:0": (2,), "model/dense_1/kernel:0": (2,)})

    assert {name: array[0] for name, array in matched.items()} == {
        "model/dense/kernel:0": 0,
        "model/dense_1/kernel:0": 1,
    }


def test_a_file_with_another_layer_keeps_its_names_and_so_is_refused():
    stored = {f"model/dense_{index}/kernel:0": np.zeros(2) for index in (1, 2)}

    assert list(match_old_names(stored, {"model/dense/kernel:0": (2,)})) == list(stored)
