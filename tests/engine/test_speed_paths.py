"""The quicker ways of computing give what the plain ones give."""

import collections

import numpy as np
import pytest
import threadpoolctl

from baselines_tf2.engine import blas, tapes
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import CompiledFunction
from baselines_tf2.engine.dispatch import TracedFunction
from baselines_tf2.engine.inference import Inference
from baselines_tf2.engine.weights import Weights


@pytest.mark.parametrize("jit_compile", [False, True])
@pytest.mark.parametrize(("reverse", "expected"), [(False, [1, 4, 11]), (True, [17, 8, 3])])
def test_a_scan_keeps_each_result_in_its_rows_place(jit_compile, reverse, expected):
    def doubling(series):
        return tapes.scan(lambda last, rows: [2 * last[0] + rows[0]], [series], [tf.zeros([])], reverse)

    (results,) = TracedFunction(doubling, [tf.TensorSpec([3])], jit_compile)([tf.constant([1.0, 2.0, 3.0])])

    assert results.numpy().tolist() == expected


@pytest.mark.parametrize(("channels", "stride", "padding"), [(4, 4, "VALID"), (3, 2, "SAME"), (1, 1, "SAME")])
def test_a_convolutions_gradient_and_its_own_gradient_are_tensorflows(channels, stride, padding):
    generator = np.random.RandomState(0)
    layout = Weights({"kernel": generator.normal(0, 0.2, (4, 4, channels, 5))})
    images = tf.constant(generator.rand(3, 12, 13, channels), tf.float32)

    def both_orders(flat):
        weights = layout.split(flat)
        outputs = [tf.nn.conv2d(x, weights["kernel"], stride, padding) for x in (images, images[:1])]
        loss = tf.add_n([tf.reduce_mean(tf.tanh(x)) for x in outputs])
        ours, plain = layout.gradient(loss, weights), tf.gradients(loss, flat)[0]
        return [ours, layout.gradient(tf.nn.l2_loss(ours), weights), plain, *tf.gradients(tf.nn.l2_loss(plain), flat)]

    results = TracedFunction(both_orders, [tf.TensorSpec([layout.size])])([layout.tensor])

    assert np.abs(results[3]).max() > 1e-3
    np.testing.assert_allclose(results[:2], results[2:], atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize(
    ("rows", "n_in", "n_out"), [(9, 20, 6), (6, 6, 6), (9, 3, 6), (9, 20, 40), (9, 20, 1), (900, 20, 40), (1, 1, 2)]
)
def test_a_dense_layers_gradient_and_its_own_gradient_are_tensorflows(rows, n_in, n_out):
    generator = np.random.RandomState(0)
    layout = Weights({name: generator.normal(0, 0.5, (n_in, n_out)) for name in ("shared", "single", "tied")})

    def both_orders(flat, x):
        weights = layout.split(flat)
        hidden = tf.tanh(x @ weights["shared"]) + tf.tanh(x[:1] @ weights["shared"]) + tf.tanh(x @ weights["single"])
        loss = tf.reduce_mean(tf.square(tf.matmul(hidden, weights["tied"], transpose_b=True) - x))
        ours, plain = layout.gradient(loss, weights), tf.gradients(loss, flat)[0]
        return [ours, layout.gradient(tf.nn.l2_loss(ours), weights), plain, *tf.gradients(tf.nn.l2_loss(plain), flat)]

    tensors = [layout.tensor, tf.constant(generator.rand(rows, n_in), tf.float32)]
    results = TracedFunction(both_orders, [tf.TensorSpec(x.shape) for x in tensors], jit_compile=True)(tensors)

    assert np.abs(results[3]).max() > 1e-3
    np.testing.assert_allclose(results[:2], results[2:], atol=1e-5, rtol=1e-4)


def test_large_weights_are_cut_as_small_ones_are():
    arrays = {"odd": np.arange(3.0), "large": np.arange(250_000.0).reshape(500, 500), "scalar": np.float32(7)}
    layout = Weights(arrays)

    for name, piece in layout.split(layout.tensor).items():
        np.testing.assert_array_equal(piece, arrays[name])


def blas_threads():
    return {x["num_threads"] for x in threadpoolctl.threadpool_info() if x["internal_api"] == "openblas"}


def test_numpy_has_one_thread_for_a_wide_policy_and_gets_the_others_back():
    with threadpoolctl.threadpool_limits(2):
        if blas_threads() != {2}:
            pytest.skip("NumPy has no OpenBLAS")
        layout = Weights({"kernel": np.eye(256)})
        act = Inference(lambda weights, x: [x @ weights["kernel"]], layout, [tf.TensorSpec([None, 256])])
        rows = np.random.RandomState(0).rand(16, 256).astype(np.float32)

        np.testing.assert_array_equal(act(rows)[0], rows)
        assert 1 in blas.on_one_thread(blas_threads)
        with pytest.raises(ZeroDivisionError):
            blas.on_one_thread(divmod, 1, 0)
        assert blas_threads() == {2}


def test_inputs_keep_their_names_in_any_order_and_in_any_kind_of_nest():
    pair = collections.namedtuple("Pair", "first second")

    def subtract(state, inputs):
        return {}, {"difference": inputs["b"].first - inputs["a"]["x"] * tf.cast(inputs["b"].second[0], tf.float32)}

    compiled = CompiledFunction(subtract, jit_compile=False)
    a, b = collections.OrderedDict(x=np.float64(2)), pair(np.float32([10, 20]), [np.array(3, np.int32)])

    for inputs in ({"a": a, "b": b}, {"b": b, "a": a}, {"a": {"x": 2}, "b": b._replace(second=[3])}):
        assert compiled({}, inputs)[1]["difference"].tolist() == [4, 14]


@pytest.mark.parametrize(("length", "uses_xla"), [(5, True), (500, False)])
def test_a_users_long_scan_runs_without_xla(length, uses_xla):
    def totals(state, inputs):
        sums = tf.function(lambda series: tf.scan(tf.add, series))(inputs["series"])
        return {}, {"last": sums[-1], "in_xla": tf.constant(bool(tf.__internal__.get_enclosing_xla_context()))}

    _, outputs = CompiledFunction(totals, jit_compile=True)({}, {"series": np.ones(length)})

    assert (outputs["last"], outputs["in_xla"]) == (length, uses_xla)
