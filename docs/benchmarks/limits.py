"""The steps per second of a workload if it had only its matrix products and convolutions: python limits.py WORKLOAD

Each product is timed by itself in NumPy, in a TensorFlow graph and under XLA, and counts with its shortest time. In
TensorFlow, several copies of it run in one call, so that all cores are busy and the call costs next to nothing.
"""

import collections
import itertools
import json
import sys
import time

import numpy as np

COPIES = 4
ACTOR, CRITIC, VALUE = (17, 256, 256, 6), (23, 256, 256, 1), (17, 256, 256, 1)
# For each convolution: the input's side and channels, the kernel's side, the filters, and the stride.
CONVOLUTIONS = ((84, 4, 8, 32, 4), (20, 32, 4, 64, 2), (9, 64, 3, 64, 1))


def mlp(widths, batch, passes):
    """The products of the passes: f for forward, w for the weights' gradient, and i for that of the inputs."""
    layers = [(batch, n_in, n_out) for n_in, n_out in itertools.pairwise(widths)]
    products = [(kind, layer) for layer in layers for kind in passes if kind in "fw"]
    return products + [("i", layer) for layer in (layers if "i" in passes else layers[1:] if "w" in passes else [])]


def cnn(batch, passes):
    layers = [(batch, *layer) for layer in CONVOLUTIONS]
    products = [(kind, layer) for layer in layers for kind in passes]
    if "w" in passes:
        products += [("i", layer) for layer in layers[1:]]
    return products + mlp((3136, 512, 2), batch, "fwi" if "w" in passes else "f")


def cycles():
    """For each workload, a number of steps, and the products that so many need."""
    twins = 2 * mlp(CRITIC, 256, "fw")
    actor = mlp(ACTOR, 256, "fw") + mlp(CRITIC, 256, "fi")
    targets = mlp(ACTOR, 256, "f") + 2 * mlp(CRITIC, 256, "f")
    values = mlp(VALUE, 256, "fw") + mlp(VALUE, 256, "f") + mlp(CRITIC, 256, "f")
    rollout = 256 * mlp(ACTOR, 16, "f") + mlp(VALUE, 4096, "f")
    return {
        "ppo2-wide": (4096, rollout + 32 * (mlp(ACTOR, 512, "fw") + mlp(VALUE, 512, "fw"))),
        "sac-wide": (1, mlp(ACTOR, 1, "f") + twins + actor + values),
        "td3-wide": (2, 2 * (mlp(ACTOR, 1, "f") + targets + twins) + actor),
        "ppo2-cnn": (1024, 128 * cnn(8, "f") + 16 * cnn(256, "fw")),
        "dqn-cnn": (4, 4 * cnn(1, "f") + cnn(32, "f") + cnn(32, "fw")),
    }


def shortest(function):
    function()
    times, deadline = [], time.perf_counter() + 0.05
    while len(times) < 2 or time.perf_counter() < deadline:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def seconds(kind, layer):
    from baselines_tf2.engine.backend import tf
    from baselines_tf2.engine.dispatch import TracedFunction
    from baselines_tf2.engine.versions import calls

    dense = len(layer) == 3
    if dense:
        batch, n_in, n_out = layer
        shapes = (batch, n_in), (n_in, n_out), (batch, n_out)
    else:
        batch, side, channels, size, filters, stride = layer
        out = (side - size) // stride + 1
        shapes = (batch, side, side, channels), (size, size, channels, filters), (batch, out, out, filters)

    def product(x, kernel, upstream):
        y = x @ kernel if dense else tf.nn.conv2d(x, kernel, stride, "VALID")
        return y if kind == "f" else calls.quicker_gradient(tf.gradients(y, kernel if kind == "w" else x, upstream)[0])

    copies = 1 if batch * np.prod(shapes[0][1:]) > 10**6 else COPIES
    x, kernel, upstream = (np.random.RandomState(0).uniform(-1, 1, shape).astype(np.float32) for shape in shapes)
    tensors = [tf.constant(array) for array in (x, kernel, upstream) * copies]
    times = []
    for jit_compile in (False, True) if dense else (False,):
        graph = TracedFunction(
            lambda *args: [product(*args[start : start + 3]) for start in range(0, len(args), 3)],
            [tf.TensorSpec(tensor.shape) for tensor in tensors],
            jit_compile,
        )
        times.append(shortest(lambda graph=graph: graph(tensors)) / copies)
    return times, {"f": (x, kernel), "w": (x.T, upstream), "i": (upstream, kernel.T)}[kind] if dense else None


def main(workload):
    steps, products = cycles()[workload]
    counts = collections.Counter(products)
    measured = {product: seconds(*product) for product in counts}
    for times, pair in measured.values():  # NumPy goes last, since its idle threads would slow TensorFlow's
        if pair is not None:
            times.append(shortest(lambda pair=pair: pair[0] @ pair[1]))
    return {"steps_per_s": steps / sum(count * min(measured[product][0]) for product, count in counts.items())}


if __name__ == "__main__":
    print(json.dumps(main(sys.argv[1])))
