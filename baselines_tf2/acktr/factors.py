"""The Kronecker factors of a network's Fisher matrix, found by following its weights through the graph.

Reading the graph serves every network alike: the built-in ones, users' Keras layers and graph-style policies.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple, Optional

from baselines_tf2.engine.backend import tf

_TRANSPARENT = ("Identity", "Reshape", "Cast")
_PRODUCTS = ("MatMul", "Conv2D")
_SUMS = ("Add", "AddV2", "BiasAdd")


class Block(NamedTuple):
    """One weight's Fisher block is ``factors[inputs] ⊗ factors[outputs]``. A vector has only the second."""

    name: str
    inputs: Optional[int]
    outputs: int


class _Use(NamedTuple):
    op: tf.Operation
    other: tf.Tensor  # the operand that is not the weight


def kronecker_factors(
    weights: Mapping[str, tf.Tensor], log_likelihood: tf.Tensor
) -> tuple[list[Block], list[tf.Tensor]]:
    """Estimate the factors from one batch. Blocks that would have equal factors share them.

    A weight gets no block if the likelihood does not depend on it, or if it is neither a dense or convolutional kernel
    nor a vector that is added to, or multiplies, each row of a matrix.

    :param weights: as the calling graph's network took them.
    :param log_likelihood: a mean over the batch.
    """
    uses = {name: list(_uses(weight)) for name, weight in weights.items()}
    outputs = [use.op.outputs[0] for found in uses.values() for use in found]
    gradients = {x.name: g for x, g in zip(outputs, tf.gradients(log_likelihood, outputs), strict=True)}
    blocks: list[Block] = []
    factors: dict[Hashable, tf.Tensor] = {}

    def index_of(key: Hashable, estimate: Callable[..., tf.Tensor], *arguments: object) -> int:
        if key not in factors:
            factors[key] = estimate(*arguments)
        return list(factors).index(key)

    for name, weight in weights.items():
        found = [use for use in uses[name] if gradients[use.op.outputs[0].name] is not None]
        if not found or not all(_fits(weight, use) for use in found):
            continue
        inputs = None
        if found[0].op.type in _PRODUCTS:
            key = name if found[0].op.type == "Conv2D" else tuple(use.other.name for use in found)
            inputs = index_of(("inputs", key), _input_factor, found, weight.shape)
        key = tuple(_gradient_source(use).name for use in found)
        per_use = [gradients[use.op.outputs[0].name] * (use.other if use.op.type == "Mul" else 1.0) for use in found]
        blocks.append(Block(name, inputs, index_of(("outputs", key), _output_factor, per_use)))
    return blocks, list(factors.values())


def _uses(weight: tf.Tensor) -> Iterator[_Use]:
    """In the order of the graph, so that every trace numbers the factors alike."""
    for op in sorted(weight.consumers(), key=weight.graph.get_operations().index):
        if op.type in _TRANSPARENT:
            yield from _uses(op.outputs[0])
        elif len(op.inputs) == 2 and op.type in (*_PRODUCTS, *_SUMS, "Mul"):
            first = op.inputs[0] is weight
            if not (first and op.type in _PRODUCTS):
                yield _Use(op, op.inputs[int(first)])


def _fits(weight: tf.Tensor, use: _Use) -> bool:
    op, output = use.op, use.op.outputs[0]
    if op.type == "MatMul":
        return weight.shape.rank == 2 and not op.get_attr("transpose_a") and not op.get_attr("transpose_b")
    if op.type == "Conv2D":
        plain = op.get_attr("data_format") == b"NHWC" and op.get_attr("padding") != b"EXPLICIT"
        return plain and weight.shape.rank == 4 and weight.shape[2] == use.other.shape[3]
    return output.shape.rank == 2 and math.prod(weight.shape) == output.shape[1]


def _gradient_source(use: _Use) -> tf.Tensor:
    """A bias on a product has that product's gradient."""
    on_product = use.op.type in _SUMS and use.other.op.type == "MatMul"
    return use.other if on_product else use.op.outputs[0]


def _second_moment(rows: tf.Tensor) -> tf.Tensor:
    rows = tf.reshape(rows, [-1, rows.shape[-1]])
    return tf.matmul(rows, rows, transpose_a=True) / tf.cast(tf.shape(rows)[0], tf.float32)


def _input_factor(uses: Sequence[_Use], kernel_shape: tf.TensorShape) -> tf.Tensor:
    inputs, op = tf.concat([use.other for use in uses], axis=0), uses[0].op
    if op.type == "MatMul":
        return _second_moment(inputs)
    layout = op.get_attr("strides"), op.get_attr("dilations"), op.get_attr("padding").decode()
    patches = tf.image.extract_patches(inputs, [1, *kernel_shape[:2], 1], *layout)
    return _second_moment(patches) / math.prod(patches.shape[1:3])


def _output_factor(gradients: Sequence[tf.Tensor]) -> tf.Tensor:
    """The gradient of a mean, times the number of rows, is each row's own. A convolution has a row per position."""
    joined = tf.concat(gradients, axis=0)
    return _second_moment(joined * tf.cast(tf.size(joined) // joined.shape[-1], tf.float32))
