"""Evaluate part of a finished graph by copying its operations into the graph that is being built.

The copies are the caller's own operations, so gradients of any order, XLA, K-FAC and the lowering to NumPy treat
them as they treat a built-in network's.
"""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.internals import copy_handle_data

# Where a variable has become a tensor, these read it.
_READERS = {
    "ReadVariableOp": lambda op, value: value,
    "ResourceGather": lambda op, value, indices: tf.gather(value, indices, batch_dims=op.get_attr("batch_dims")),
    "ResourceGatherNd": lambda op, value, indices: tf.gather_nd(value, indices),
    "VariableShape": lambda op, value: tf.shape(value, op.get_attr("out_type")),
}
_GRADIENT = "_gradient_op_type"


def ancestors(ops: Iterable[tf.Operation], stop: Collection[str] = (), control: bool = False) -> list[tf.Operation]:
    """These operations and all that they need, each after its inputs.

    :param stop: the names of tensors whose makers are not needed.
    :param control: whether control dependencies count.
    """
    found, waiting = set(), list(ops)
    while waiting:
        op = waiting.pop()
        if op not in found:
            found.add(op)
            waiting += [tensor.op for tensor in op.inputs if tensor.name not in stop]
            waiting += op.control_inputs if control else []
    return sorted(found, key=lambda op: op._id)


def changes_variable(op: tf.Operation) -> bool:
    """Whether an operation may do more to a variable than read it."""
    return op.type not in _READERS and any(tensor.dtype == tf.resource for tensor in op.inputs)


class Subgraph:
    """The part of a graph that leads from ``inputs`` and the variables to ``outputs``.

    :param variables: by the names under which calls pass their values.
    :param values: the variables' initial values. One that is not float32 is no weight, and keeps it.
    """

    def __init__(
        self,
        inputs: Sequence[tf.Tensor],
        outputs: Sequence[tf.Tensor],
        variables: Mapping[str, tf.Variable],
        values: Mapping[str, np.ndarray],
    ) -> None:
        self.inputs, self.outputs = list(inputs), list(outputs)
        given = {tensor.name for tensor in inputs}
        self._ops = ancestors([tensor.op for tensor in outputs if tensor.name not in given], stop=given)
        needed = set(self._ops)
        used = {name: variable for name, variable in variables.items() if variable.handle.op in needed}
        #: The names of the weights that the outputs depend on.
        self.weight_names = [name for name, variable in used.items() if variable.dtype == tf.float32]
        self._constants = {name: values[name] for name in used if name not in self.weight_names}
        self._handles = {name: variable.handle.name for name, variable in used.items()}
        self._ops = [op for op in self._ops if op.type != "VarHandleOp"]
        for op in self._ops:
            _check(op)
        if self._constants:
            warnings.warn(
                f"Only float32 variables are trained and saved, so these keep their initial values in training: "
                f"{', '.join(self._constants)}.",
                stacklevel=2,
            )

    def __call__(self, weights: Mapping[str, Any], *inputs: tf.Tensor) -> list[tf.Tensor]:
        """The outputs, for these weights and inputs."""
        values = {name: tf.convert_to_tensor(weights[name]) for name in self.weight_names}
        if tf.executing_eagerly():
            # Calling the tf.function itself would count towards TensorFlow's warning of too much retracing.
            traced = tf.function(self.__call__, autograph=False).get_concrete_function(values, *inputs)
            return traced(values, *inputs)
        values |= {name: tf.constant(value) for name, value in self._constants.items()}
        copies = {self._handles[name]: value for name, value in values.items()}
        given = {old.name: tf.cast(new, old.dtype) for old, new in zip(self.inputs, inputs, strict=True)}
        copies |= given
        for op in self._ops:
            outputs = _copy(op, [copies[tensor.name] for tensor in op.inputs])
            copies |= {old.name: new for old, new in zip(op.outputs, outputs, strict=True) if old.name not in given}
        return [copies[tensor.name] for tensor in self.outputs]


def _check(op: tf.Operation) -> None:
    """Refuse, or warn of, what a copy would not do."""
    if op.type == "Placeholder":
        raise ValueError(
            f"The network needs the placeholder {op.name!r}, which training cannot feed. Give it a default with "
            "tf.placeholder_with_default, or make its value a part of the observation."
        )
    if changes_variable(op):
        raise ValueError(
            f"The network's operation {op.name!r} ({op.type}) takes a variable itself and not its value, but a network "
            "must be a function of its weights. Pass it tf.identity(variable), and assign variables in a callback."
        )
    if op.control_inputs and any(map(changes_variable, ancestors(op.control_inputs, control=True))):
        warnings.warn(
            f"The assignments that {op.name!r} waits for are not run in training or in predict. "
            "Run them in a callback, with model.sess.run.",
            stacklevel=3,
        )
    if _has_python_gradient(op) and not _is_swish(op.inputs[0].op):
        warnings.warn(
            f"The tf.custom_gradient at {op.name!r} is replaced by the function's ordinary gradient. Write it with "
            "tf.stop_gradient, or put it in a Keras layer that you pass as cnn_extractor.",
            stacklevel=3,
        )


def _has_python_gradient(op: tf.Operation) -> bool:
    """Such a gradient is a closure over the tensors of the first graph."""
    attributes = op.node_def.attr
    return _GRADIENT in attributes and attributes[_GRADIENT].s.startswith(b"CustomGradient")


def _is_swish(op: tf.Operation) -> bool:
    """``tf.nn.swish`` has a custom gradient only to save memory."""
    return any(x.type == "Sigmoid" for x in ancestors([op])[-3:])


def _copy(op: tf.Operation, inputs: list[tf.Tensor]) -> Sequence[tf.Tensor]:
    if op.type in _READERS:
        return [_READERS[op.type](op, *inputs)]
    attributes = {name: value for name, value in op.node_def.attr.items() if name != "_class"}
    if op.type in ("Identity", "IdentityN", "PlaceholderWithDefault") and (
        _GRADIENT not in attributes or _has_python_gradient(op)
    ):
        return inputs
    if op.type in ("If", "StatelessIf") and (condition := tf.get_static_value(inputs[0])) is not None:
        branch = op._true_graph if condition else op._false_graph  # such as on the default of a training flag
        return Subgraph(branch.inputs, branch.outputs, {}, {})({}, *inputs[1:])
    graph = tf.compat.v1.get_default_graph()
    for value in attributes.values():
        for function in [value.func] if value.HasField("func") else value.list.func:
            graph._add_function_recursive(op.graph._get_function(function.name))
    dtypes = [tensor.dtype for tensor in op.outputs]
    outputs = graph.create_op(op.type, inputs, dtypes, name=op.name, attrs=attributes).outputs
    for old, new in zip(op.outputs, outputs, strict=True):
        new.set_shape(old.shape)
        copy_handle_data(old, new)
    return outputs
