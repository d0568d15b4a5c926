import argparse
import random

import numpy as np
import pytest
from gymnasium.spaces import Box

from baselines_tf2.common import console_util, math_util, misc_util
from baselines_tf2.common.cg import conjugate_gradient
from baselines_tf2.common.dataset import Dataset, iterbatches


def test_discounting():
    # 3, then 2 + 3/2, then 1 + 3.5/2; with a boundary before the 3: 3, 2, 1 + 2/2.
    assert list(math_util.discount(np.array([1, 2, 3]), 0.5)) == [2.75, 3.5, 3]
    assert list(math_util.discount_with_boundaries(np.array([1, 2, 3]), np.array([True, False, True]), 0.5)) == [
        2,
        2,
        3,
    ]


def test_explained_variance():
    truth = np.array([0.0, 2.0, 4.0])
    assert math_util.explained_variance(truth / 2, truth) == pytest.approx(0.75)
    assert np.isnan(math_util.explained_variance(truth, np.ones(3)))
    # The errors 0, 0, 1, -1 have variance 0.5; the columns have 1 and 0.
    assert list(math_util.explained_variance_2d(np.array([[1, 2], [2, 3]]), np.array([[1, 2], [3, 2]]))) == [0.5, 0]
    with pytest.raises(ValueError, match=r"\(3, 1\)"):
        math_util.explained_variance(truth[:, None], truth)


def test_flattening_round_trip():
    arrays = [np.arange(6).reshape(2, 3), np.array(7), np.arange(2)]
    restored = math_util.unflatten_vector(math_util.flatten_arrays(arrays), [array.shape for array in arrays])
    assert [array.tolist() for array in restored] == [array.tolist() for array in arrays]


def test_action_scaling():
    space = Box(2, 6, (3,))
    assert list(math_util.scale_action(space, np.array([2, 5, 6]))) == [-1, 0.5, 1]
    assert list(math_util.unscale_action(space, np.array([-1, 0.5, 1]))) == [2, 5, 6]


def test_conjugate_gradient_is_exact_after_one_iteration_per_dimension():
    matrix = np.array([[4.0, 1, 0], [1, 3, 1], [0, 1, 2]])
    estimates = []
    solution = conjugate_gradient(matrix.dot, np.array([1, 2, 3]), callback=estimates.append)
    np.testing.assert_allclose(solution, np.linalg.solve(matrix, [1, 2, 3]))
    assert len(estimates) == 4
    assert not conjugate_gradient(matrix.dot, np.zeros(3)).any()


def test_dataset_draws_the_batches_that_stable_baselines_drew():
    np.random.seed(0)
    data = Dataset({"a": np.arange(7), "b": -np.arange(7)})
    assert [list(data.next_batch(3)["a"]) for _ in range(4)] == [[6, 2, 1], [3, 0, 5], [4], [2, 6, 4]]
    assert [list(batch["a"] + batch["b"]) for batch in data.iterate_once(3)] == [[0, 0, 0]] * 2
    assert data.subset(2).n_samples == 2


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({"num_batches": 3}, [3, 2, 2]),
        ({"batch_size": 3}, [3, 3, 1]),
        ({"batch_size": 3, "include_final_partial_batch": False}, [3, 3]),
    ],
)
def test_iterbatches(options, sizes):
    batches = list(iterbatches([np.arange(7), range(7)], **options))
    assert [len(first) for first, _ in batches] == sizes
    assert all((first == second).all() for first, second in batches)


def test_console_formats():
    line = "       a |  1.50000 | 1.00e-07"
    assert console_util.fmt_row(8, ["a", np.array(1.5), 1e-7], header=True) == line + "\n" + "-" * len(line)
    assert console_util.colorize("a", "red", bold=True, highlight=True) == "\x1b[41;1ma\x1b[0m"


def test_global_seeds_repeat():
    draws = []
    for seed in (3, np.int64(3), 4):
        misc_util.set_global_seeds(seed)
        draws.append((random.random(), np.random.rand()))
    assert draws[0] == draws[1] != draws[2]


def test_boolean_flag():
    parser = argparse.ArgumentParser()
    misc_util.boolean_flag(parser, "layer-norm", default=True)
    assert [parser.parse_args(args).layer_norm for args in ([], ["--no-layer-norm"])] == [True, False]


def test_zipsame_refuses_unequal_lengths_at_once():
    with pytest.raises(ValueError, match=r"\[1, 2\]"):
        misc_util.zipsame([1], [1, 2])
