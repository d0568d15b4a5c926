"""All that the package imports from TensorFlow's internals.

The engine reaches it through :data:`.versions.calls`, and only on the releases of TensorFlow that were tested.
:mod:`.public_calls` has the same functions for the others, so a function added here needs its counterpart there.
The last section serves TF1's graphs, for which there are no public calls.
"""

import contextlib
import contextvars
import functools
import operator
import os
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Optional

import numpy as np

from baselines_tf2.engine.backend import tf

# isort: split
from tensorflow.compiler.tf2xla.ops import gen_xla_ops
from tensorflow.core.framework import tensor_pb2  # pytype: disable=import-error
from tensorflow.python import pywrap_tfe
from tensorflow.python.client import session
from tensorflow.python.eager import context, core
from tensorflow.python.framework import config, kernels, ops
from tensorflow.python.ops import handle_data_util, resource_variable_ops
from tensorflow.python.util import tf_stack

# Tensors


class _StartedContext(context.Context):
    """TensorFlow's C code reads ``_handle``. If that runs Python code, it loses a KeyboardInterrupt raised there."""

    _handle = property(operator.attrgetter("_context_handle"))


def _started_context() -> Any:
    current = context.context()
    if type(current) is not _StartedContext:
        current.ensure_initialized()
        current.__class__ = _StartedContext
    return current


def to_tensor(array: np.ndarray) -> tf.Tensor:
    """An eager tensor of the array, even while a graph is being built. It may share the array's memory."""
    return ops.EagerTensor(array, _started_context().device_name)


def values_of(tensor: tf.Tensor) -> np.ndarray:
    """An eager tensor's values, without the copy that ``numpy()`` makes."""
    return tensor._numpy()


def unfused(*tensors: tf.Tensor) -> Sequence[tf.Tensor]:
    """The same tensors. XLA stores them, where it might have computed them entry by entry within their user's loop."""
    return gen_xla_ops.xla_optimization_barrier(tensors) if tf.__internal__.get_enclosing_xla_context() else tensors


# Calls


def caller(concrete: Any, uses_xla: bool, optimized: bool) -> Callable[[list[tf.Tensor]], list[tf.Tensor]]:
    """A function that runs a concrete function's graph, without ``tf.function``'s argument handling.

    :param optimized: whether TensorFlow's graph optimizer goes over the graph first.
    """
    name, captured, n_outputs = concrete.name.decode(), list(concrete.captured_inputs), len(concrete.graph.outputs)
    # The options are for TensorFlow's own executor, and reading them takes a fifth of an empty call's time.
    attributes = () if uses_xla else _call_attributes(optimized)
    current = _started_context()

    def call(arguments: list[tf.Tensor]) -> list[tf.Tensor]:
        device = current._thread_local_data.device_name
        try:
            return pywrap_tfe.TFE_Py_Execute(current._handle, device, name, arguments + captured, attributes, n_outputs)
        except core._NotOkStatusException as error:
            raise core._status_to_exception(error) from None

    return call


def _call_attributes(optimized: bool) -> tuple[str, ...]:
    """The options of a function's call, as TensorFlow's ``Context.call_function`` works them out each time."""
    options = context.context().function_call_options.as_attrs()
    if not optimized:
        settings = tf.compat.v1.ConfigProto.FromString(options["config_proto"])
        settings.graph_options.rewrite_options.disable_meta_optimizer = True
        options["config_proto"] = settings.SerializeToString()
    return tuple(part for option in options.items() for part in option)


def results_must_repeat() -> bool:
    """Whether the user has called ``tf.config.experimental.enable_op_determinism``."""
    return config.is_op_determinism_enabled()


# Weights' gradients

# Up to these sizes, a transposed copy costs less than the quicker kernel saves.
_NARROW_OUTPUT, _SMALL_INPUT = 16, 2**14
_FILTER_GRADIENT, _ONEDNN_FILTER_GRADIENT = "Conv2DBackpropFilter", "_MklNativeConv2DBackpropFilter"


@functools.cache
def _has_onednn() -> bool:
    simd = np.show_config(mode="dicts")["SIMD Extensions"]
    has_avx2 = {"AVX2", "X86_V3"} & {*simd.get("baseline", ()), *simd.get("found", ())}
    if not has_avx2 or os.environ.get("TF_ENABLE_ONEDNN_OPTS") == "0" or tf.config.get_visible_devices("GPU"):
        return False
    tf.RegisterGradient(_ONEDNN_FILTER_GRADIENT)(ops._gradient_registry.lookup(_FILTER_GRADIENT))
    return bool(kernels.get_registered_kernels_for_op(_ONEDNN_FILTER_GRADIENT).kernel)


def quicker_gradient(gradient: Any) -> Any:
    """A weight's gradient, by a quicker kernel than the default if the CPU has one."""
    kind = getattr(getattr(gradient, "op", None), "type", None)
    if kind == "AddN":
        return tf.add_n([quicker_gradient(x) for x in gradient.op.inputs])
    if tf.__internal__.get_enclosing_xla_context():
        return _by_plain_product(gradient) if kind == "MatMul" else gradient
    return _by_onednn(gradient) if kind == _FILTER_GRADIENT else gradient


def _by_plain_product(gradient: tf.Tensor) -> tf.Tensor:
    """XLA has its quick kernel only for a product whose left factor is not transposed, which a dense layer's is."""
    op = gradient.op
    inputs, upstream = op.inputs
    is_known = inputs.shape.is_fully_defined() and upstream.shape.is_fully_defined()
    if not (is_known and op.get_attr("transpose_a")) or op.get_attr("transpose_b"):
        return gradient
    if upstream.shape[1] == 1 or tf.config.get_visible_devices("GPU"):
        return gradient
    if upstream.shape[1] <= min(_NARROW_OUTPUT, inputs.shape[1]):
        return tf.transpose(_stored(_stored(tf.transpose(upstream)) @ inputs))
    return _stored(tf.transpose(inputs)) @ upstream if inputs.shape.num_elements() <= _SMALL_INPUT else gradient


def _stored(tensor: tf.Tensor) -> tf.Tensor:
    """:func:`unfused`, with the gradient that TRPO's second derivatives need."""
    with tensor.graph.gradient_override_map({"XlaOptimizationBarrier": "IdentityN"}):
        return unfused(tensor)[0]


def _by_onednn(gradient: tf.Tensor) -> tf.Tensor:
    """oneDNN computes a convolution's gradient in half of TensorFlow's time.

    TensorFlow's switch for oneDNN would also hand it the convolution of a single image, as in acting. For that it
    has only a reference kernel with AVX2, which is a hundred times slower.
    """
    op = gradient.op
    is_plain = op.inputs[0].shape[-1] == gradient.shape[2] and set(op.get_attr("dilations")) == {1}
    if not (is_plain and gradient.dtype == tf.float32 and op.get_attr("data_format") == b"NHWC" and _has_onednn()):
        return gradient
    attributes = {**op.node_def.attr, "_kernel": tf.compat.v1.AttrValue(s=b"MklNameChangeOp")}
    quicker = op.graph.create_op(_ONEDNN_FILTER_GRADIENT, list(op.inputs), name="FilterGradient", attrs=attributes)
    quicker.outputs[0].set_shape(gradient.shape)
    return quicker.outputs[0]


# Tracebacks

_untraced = contextvars.ContextVar("untraced", default=False)
_extract_stack = tf_stack.extract_stack


def _outermost_frame() -> Any:
    """TensorFlow's stack does not keep its frames' code alive, and reads it later. So this must not be a lambda."""
    return _extract_stack(len(traceback.extract_stack()))


def prepare() -> None:
    """Call this once, before :func:`without_tracebacks`."""
    with ThreadPoolExecutor(1) as pool:  # a new thread has few frames, of which one is kept
        short = pool.submit(_outermost_frame).result()
    tf_stack.extract_stack = lambda stacklevel=1: short if _untraced.get() else _extract_stack(stacklevel + 1)


@contextlib.contextmanager
def without_tracebacks() -> Iterator[None]:
    """The operations that are made in this block do not record where."""
    token = _untraced.set(True)
    try:
        yield
    finally:
        _untraced.reset(token)


# XLA's code

_CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
_COMPILER_TYPE = "N10tensorflow14DeviceCompilerIN3xla15LocalExecutableENS1_11LocalClientEEE"  # as C++ spells it


def called_functions(graph: tf.Graph) -> list[str]:
    """The names of the functions that a graph calls."""
    return [tf.compat.as_str(name) for name in graph._functions]


def xla_functions() -> Iterator[str]:
    """The names of all the process's functions that XLA must compile."""
    current = context.context()
    for name in current.list_function_names():
        with contextlib.suppress(tf.errors.NotFoundError):  # it was collected just now
            attributes = current.get_function_def(name).attr
            if "_XlaMustCompile" in attributes and attributes["_XlaMustCompile"].b:
                yield name


def free_xla_code() -> None:
    """Delete the CPU's compiler and its cache, a resource of which TensorFlow makes a new one when it finds none.

    A resource is known by its name and a 64-bit hash of its type. An operation gives all but two bits of that hash.
    """
    with tf.device(_CPU):
        low_bits = int(tf.strings.to_hash_bucket(_COMPILER_TYPE, 2**62))
        for code in range(low_bits, 2**64, 2**62):
            proto = tensor_pb2.TensorProto(dtype=tf.resource.as_datatype_enum)
            proto.resource_handle_val.add(
                device=_CPU, container="localhost", name="xla_device_compiler", hash_code=code
            )
            handle = tf.io.parse_tensor(proto.SerializeToString(), tf.resource)
            tf.raw_ops.DestroyResourceOp(resource=handle, ignore_lookup_error=True)


# TF1's graphs

BaseSession = session.BaseSession
ResourceVariable = resource_variable_ops.ResourceVariable
copy_handle_data = handle_data_util.copy_handle_data


def is_outermost() -> bool:
    """Whether the thread is inside no graph's block, and in no block that asked to be eager."""
    return len(context.context().context_switches.stack) == 1


def set_thread_eager(eager: bool) -> None:
    """Switch the thread between running operations and building them in the default graph, with no block to leave."""
    context.context()._thread_local_data.is_eager = eager


def global_seed() -> Optional[int]:
    """What ``tf.random.set_seed`` was given."""
    return context.global_seed()
