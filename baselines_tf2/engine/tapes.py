"""The rows that a loop collects, at a cost that does not grow with their number.

With the code generator that :mod:`.xla` chooses, writing one row of an array, as a ``TensorArray`` does, goes over the
whole array. Only a scatter of several rows works in place. So under XLA a tape is an array, and a row is written twice.
"""

from collections.abc import Callable, Sequence
from typing import Any

from baselines_tf2.engine.backend import tf

# Beyond this many rows, a loop that fills a TensorArray is quicker without XLA.
_LONGEST_ARRAY = 64


def has_long_array(nodes: Sequence[Any]) -> bool:
    """Whether a ``GraphDef``'s nodes make a ``TensorArray`` that is too long for XLA, as a user's ``tf.scan`` may."""
    lengths = {node.input[1].split(":")[0] for node in nodes if node.op == "TensorListReserve"}
    constants = [node.attr["value"].tensor for node in nodes if node.name in lengths and node.op == "Const"]
    return any(tf.make_ndarray(length) > _LONGEST_ARRAY for length in constants)


def blank(count: int, like: tf.Tensor) -> Any:
    """A tape with room for so many rows, for a loop to carry. A row that is never written is zero."""
    if like.shape.is_fully_defined() and tf.__internal__.get_enclosing_xla_context():
        return tf.zeros([count, *like.shape], like.dtype)
    return tf.TensorArray(like.dtype, count, element_shape=like.shape)


def written(tape: Any, index: tf.Tensor, row: tf.Tensor) -> Any:
    """The tape with one more row. No gradient may pass through this."""
    if isinstance(tape, tf.TensorArray):
        return tape.write(index, row)
    return tf.tensor_scatter_nd_update(tape, [[index], [index]], tf.stack([row, row]))


def stacked(tape: Any) -> tf.Tensor:
    """``[count, ...]``."""
    return tape.stack() if isinstance(tape, tf.TensorArray) else tape


def scan(
    step: Callable[[Sequence[tf.Tensor], Sequence[tf.Tensor]], Sequence[tf.Tensor]],
    series: Sequence[tf.Tensor],
    first: Sequence[tf.Tensor],
    reverse: bool = False,
) -> list[tf.Tensor]:
    """As ``tf.scan``, with no gradient: every result of ``last = step(last, rows)`` over the rows of the series."""
    count = series[0].shape[0]

    def advance(done: tf.Tensor, last: list[tf.Tensor], tapes: list[Any]) -> tuple[Any, ...]:
        index = count - 1 - done if reverse else done
        results = step(last, [x[index] for x in series])
        results = [tf.ensure_shape(x, old.shape) for x, old in zip(results, last, strict=True)]
        return done + 1, results, [written(tape, index, x) for tape, x in zip(tapes, results, strict=True)]

    start = tf.constant(0), list(first), [blank(count, x) for x in first]
    return list(map(stacked, tf.while_loop(lambda done, *_: done < count, advance, start, parallel_iterations=1)[2]))
