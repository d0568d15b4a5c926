"""Stable Baselines' LSTM, whose gates and state are laid out unlike Keras' and whose state is reset by a mask."""

from collections.abc import Callable, Sequence
from typing import Any

from baselines_tf2.engine import tapes
from baselines_tf2.engine.backend import tf
from baselines_tf2.networks.initializers import ortho_init
from baselines_tf2.networks.layers import NamedLayer

_EPSILON = 1e-5


def normalize(inputs: tf.Tensor, gain: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """Layer normalization over the last axis."""
    centred = inputs - tf.reduce_mean(inputs, axis=-1, keepdims=True)
    variance = tf.reduce_mean(tf.square(centred), axis=-1, keepdims=True)
    return centred * tf.math.rsqrt(variance + _EPSILON) * gain + bias


def lstm_cell(
    driven: tf.Tensor, recurrent: tf.Tensor, cell: tf.Tensor, norms: Sequence[tf.Tensor]
) -> tuple[tf.Tensor, tf.Tensor]:
    """One step, from the two matrix products on.

    :param driven: ``[envs, 4 * units]``, the input's share of the gates, with the bias.
    :param recurrent: ``[envs, 4 * units]``, the last hidden state times its kernel.
    :param norms: empty, or the gain and bias of ``recurrent`` and then those of the cell.
    :return: the new cell and hidden state.
    """
    gates = driven + (normalize(recurrent, *norms[:2]) if norms else recurrent)
    admit, forget, show, candidate = tf.split(gates, 4, axis=1)
    cell = tf.sigmoid(forget) * cell + tf.sigmoid(admit) * tf.tanh(candidate)
    return cell, tf.sigmoid(show) * tf.tanh(normalize(cell, *norms[2:]) if norms else cell)


def _unrolled(
    driven: tf.Tensor, keep: tf.Tensor, state: Sequence[tf.Tensor], kernel: tf.Tensor, norms: Sequence[tf.Tensor]
) -> list[tf.Tensor]:
    """The cells and the hidden states, each ``[time, envs, units]``, with operations of its own for each step."""
    states = [state]
    for step_driven, step_keep in zip(tf.unstack(driven), tf.unstack(keep), strict=True):
        cell, hidden = states[-1]
        states.append(lstm_cell(step_driven, tf.matmul(hidden * step_keep, kernel), cell * step_keep, norms))
    return [tf.stack(part) for part in zip(*states[1:], strict=True)]


def _scanned(
    driven: tf.Tensor, keep: tf.Tensor, state: Sequence[tf.Tensor], kernel: tf.Tensor, norms: Sequence[tf.Tensor]
) -> list[tf.Tensor]:
    """As :func:`_unrolled`, in a loop. Only the hidden states carry a gradient, and none reaches ``state``.

    TensorFlow's own gradient would add to the kernel's at every step, which takes most of the time. This one collects
    the gradients of the recurrent products, and gets the kernel's from them in one multiplication.
    """

    @tf.custom_gradient
    def scan(driven: tf.Tensor, kernel: tf.Tensor, *norms: tf.Tensor) -> tuple[list[tf.Tensor], Callable[..., Any]]:
        def forward(last: Sequence[tf.Tensor], step: Sequence[tf.Tensor]) -> tuple[tf.Tensor, ...]:
            step_driven, step_keep = step
            recurrent = tf.matmul(last[1] * step_keep, kernel)
            return *lstm_cell(step_driven, recurrent, last[0] * step_keep, norms), recurrent

        cells, hiddens, recurrents = tapes.scan(forward, (driven, keep), (*state, tf.zeros_like(driven[0])))

        def gradient(_: tf.Tensor, to_hiddens: tf.Tensor) -> list[tf.Tensor]:
            old_cells, old_hiddens = (
                tf.concat([first[None], rest[:-1]], axis=0) * keep
                for first, rest in zip(state, (cells, hiddens), strict=True)
            )
            transposed = tf.transpose(kernel)

            def backward(later: Sequence[tf.Tensor], step: Sequence[tf.Tensor]) -> tuple[tf.Tensor, ...]:
                *sources, step_keep, to_hidden = step
                sources += map(tf.identity, norms)
                outputs = lstm_cell(*sources[:3], sources[3:])
                to_driven, to_recurrent, to_cell, *to_norms = tf.gradients(
                    outputs, sources, [later[0], later[1] + to_hidden]
                )
                to_hidden = tf.matmul(to_recurrent, transposed)
                return to_cell * step_keep, to_hidden * step_keep, to_driven, to_recurrent, *to_norms

            zeros = tuple(map(tf.zeros_like, (*state, driven[0], driven[0], *norms)))
            steps = (driven, recurrents, old_cells, keep, to_hiddens)
            _, _, to_driven, to_recurrents, *to_norms = tapes.scan(backward, steps, zeros, reverse=True)
            to_kernel = tf.einsum("tei,tej->ij", old_hiddens, to_recurrents)
            return [to_driven, to_kernel, *[tf.reduce_sum(x, axis=0) for x in to_norms]]

        return [cells, hiddens], gradient

    return scan(driven, kernel, *norms)


class Lstm(NamedLayer):
    """Gates in the order input, forget, output, candidate; the state is the cell followed by the hidden state."""

    def __init__(self, name: str, units: int, layer_norm: bool) -> None:
        super().__init__(name)
        self.units, self._layer_norm = int(units), layer_norm

    def build(self, inputs_shape: Sequence[int]) -> None:
        gates = 4 * self.units
        self.input_kernel = self.add_weight((inputs_shape[-1], gates), ortho_init(), name="wx")
        self.recurrent_kernel = self.add_weight((self.units, gates), ortho_init(), name="wh")
        self.bias = self.add_weight((gates,), "zeros", name="b")
        widths = {"x": gates, "h": gates, "c": self.units} if self._layer_norm else {}
        self.norms = [
            self.add_weight((width,), start, name=kind + part)
            for part, width in widths.items()
            for kind, start in (("g", "ones"), ("b", "zeros"))
        ]

    def call(
        self, inputs: tf.Tensor, state: tf.Tensor, starts: tf.Tensor, unroll: bool = False
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """Run over ``time`` steps of ``envs`` sequences.

        :param inputs: ``[time * envs, features]``, time-major.
        :param state: ``[envs, 2 * units]``, before the first step.
        :param starts: ``[time, envs]``, 1 where the state is cleared before the step.
        :return: the outputs, ``[time * envs, units]``, and the state after each step, ``[time, envs, 2 * units]``.
        """
        norms = [tf.convert_to_tensor(norm.value) for norm in self.norms]
        driven = tf.matmul(inputs, self.input_kernel.value)
        driven = (normalize(driven, *norms[:2]) if norms else driven) + self.bias.value
        n_steps = starts.shape[0]
        cells, hiddens = (_unrolled if unroll or n_steps == 1 else _scanned)(
            tf.reshape(driven, [n_steps, -1, 4 * self.units]),
            1.0 - starts[..., None],
            tf.split(state, 2, axis=1),
            tf.convert_to_tensor(self.recurrent_kernel.value),
            norms[2:],
        )
        return tf.reshape(hiddens, [-1, self.units]), tf.stop_gradient(tf.concat([cells, hiddens], axis=-1))
