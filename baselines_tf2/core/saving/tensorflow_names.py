"""The parts of TensorFlow and Keras that a file may name: activations and ordinary layers.

TensorFlow is imported only when a file or a hyperparameter needs one of them.
"""

import functools
import importlib
import json
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, Optional

from baselines_tf2.core.saving.lookup import reference_to
from baselines_tf2.storage.limits import Budget
from baselines_tf2.storage.records import Layer, Reference

PACKAGES = ("tensorflow", "tensorflow_core", "keras")
_NN = "relu relu6 crelu elu selu gelu silu swish leaky_relu softplus softsign softmax log_softmax"
_MATH = "tanh sigmoid log_sigmoid sin cos abs exp square erf atan asinh"
_CONFIG_MODULES = ("layers", "initializers", "regularizers", "constraints", "activations", "ops")
# These run stored code, or open files that their configuration names.
_UNSAFE_LAYERS = ("Lambda", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer")
_UNSAFE_LAYERS += ("StringLookup", "IntegerLookup", "TextVectorization")
_CONTAINERS = ("Sequential", "Functional", "DTypePolicy", "FloatDTypePolicy")
_TAGS = ("__keras_tensor__", "__tuple__", "__numpy__", "__slice__", "__ellipsis__")
# Options that Keras has gained since the oldest version that we support, which refuses them even at these defaults.
_LATER_OPTIONS = {
    **dict.fromkeys(("quantization_config", "input_axes", "output_axes", "sliding_window", "renorm_clipping")),
    "use_gate": False,
    "renorm": False,
    "renorm_momentum": 0.99,
}


def backend() -> ModuleType:
    """The module that offers ``tf`` and ``keras``."""
    return importlib.import_module("baselines_tf2.engine.backend")


@functools.cache
def _allowed() -> dict[Reference, Any]:
    tf, keras = backend().tf, backend().keras
    table = {Reference("tensorflow.nn", name): getattr(tf.nn, name) for name in _NN.split()}
    table |= {Reference("tensorflow.math", name): getattr(tf.math, name) for name in _MATH.split()}
    table[Reference("tensorflow", "identity")] = tf.identity
    table |= {
        Reference("keras.activations", name): value
        for name, value in vars(keras.activations).items()
        if callable(value) and name not in ("get", "serialize", "deserialize")
    }
    activations = [reference.name for reference in table]
    table |= {
        Reference("keras.ops", name): getattr(keras.ops, name) for name in activations if hasattr(keras.ops, name)
    }
    table |= {
        Reference("keras.layers", name): value
        for name, value in vars(keras.layers).items()
        if isinstance(value, type) and issubclass(value, keras.layers.Layer) and name not in _UNSAFE_LAYERS
    }
    return table


def name_of(value: Any) -> Optional[Reference]:
    """The public name of an allowed activation or layer class."""
    if reference_to(value).package not in PACKAGES:
        return None
    return next((reference for reference, allowed in _allowed().items() if allowed is value), None)


def find(reference: Reference) -> Any:
    """An allowed activation or layer class, by its public name or by its private one in TensorFlow 1; or None."""
    table = _allowed()
    old_homes = ("keras.activations", "keras.layers")
    if "keras" not in reference.module:
        old_homes = ("tensorflow.nn", "tensorflow.math", "tensorflow")
    name = reference.name.removesuffix("_v2")
    candidates = (reference, *(Reference(home, name) for home in old_homes))
    return next((table[candidate] for candidate in candidates if candidate in table), None)


def is_layer(value: Any) -> bool:
    """Whether a value is a Keras 3 layer or model."""
    return any(cls.__name__ == "Layer" and reference_to(cls).package == "keras" for cls in type(value).__mro__)


def store_layer(layer: Any, store_class: Callable[[type], Reference]) -> Optional[Layer]:
    """A layer's configuration, or None if it has none or holds code. Its weights are among the model's parameters."""
    keras = backend().keras
    try:
        config = json.loads(json.dumps(keras.saving.serialize_keras_object(layer)), object_hook=_keras_activation)
        classes = {type(part).__name__: type(part) for part in layer._flatten_layers()}
        return Layer(config, [store_class(classes[name]) for name in sorted(set(_custom_names(config, Budget(), 0)))])
    except Exception:  # get_config is the user's code
        return None


def _keras_activation(node: dict[str, Any]) -> Any:
    """Replace an activation of TensorFlow, which Keras refuses to load, by the name of Keras' equal one."""
    from_tensorflow = node.get("class_name") == "function" and str(node.get("module")).startswith("tensorflow.")
    return node["config"] if from_tensorflow and Reference("keras.activations", node["config"]) in _allowed() else node


def load_layer(record: Layer, find_class: Callable[[Reference], type]) -> Any:
    """Build a layer from a configuration that names only allowed parts of Keras and the user's own layer classes."""
    custom = {reference.short_name: find_class(reference) for reference in record.custom}
    unknown = set(_custom_names(record.config, Budget(), 0)) - set(custom)
    if unknown:
        raise ValueError(f"its Keras configuration names {sorted(unknown)}")
    config = _without_homes(record.config, custom)
    return backend().keras.saving.deserialize_keras_object(config, custom_objects=custom, safe_mode=True)


def _custom_names(config: Any, budget: Budget, depth: int) -> Iterator[str]:
    """The names in a configuration that are not allowed parts of Keras."""
    budget.visit(depth)
    if isinstance(config, dict) and "class_name" in config and not is_builtin(config):
        yield str(config.get("config") if config["class_name"] == "function" else config["class_name"])
    if isinstance(config, (dict, list, tuple)):
        for item in config.values() if isinstance(config, dict) else config:
            yield from _custom_names(item, budget, depth + 1)


def is_builtin(config: dict[str, Any]) -> bool:
    """Whether the top level of a Keras configuration names an allowed part of Keras."""
    name, module = config["class_name"], str(config.get("module"))
    if name in _TAGS:
        return True
    if name == "function":
        homes = ("builtins", "keras.activations", "keras.ops")
        return module in homes and Reference("keras.activations", str(config.get("config"))) in _allowed()
    if name in _CONTAINERS:
        return module in ("keras", "keras.src.models.functional")
    if module in ("keras.src.ops.numpy", "keras.src.ops.nn", "keras.src.ops.core"):
        operation = vars(importlib.import_module(module)).get(name)
        return isinstance(operation, type) and operation.__module__ == module
    home = module.removeprefix("keras.")
    if home not in _CONFIG_MODULES or name in _UNSAFE_LAYERS:
        return False
    return isinstance(vars(getattr(backend().keras, home)).get(name), type)


def _without_homes(config: Any, custom: dict[str, type]) -> Any:
    """Make Keras take the user's classes from ``custom_objects``, and not import the modules that the file names.

    Its own classes lose the later options that are at their defaults, so that an older Keras builds them too.
    """
    if isinstance(config, list):
        return [_without_homes(item, custom) for item in config]
    if not isinstance(config, dict):
        return config
    result = {key: _without_homes(item, custom) for key, item in config.items() if key != "compile_config"}
    if "class_name" in config and not is_builtin(config):
        result.update(module=None, registered_name=config["class_name"])
        return result
    if "class_name" in config and isinstance(result.get("config"), dict):
        result["config"] = dict(x for x in result["config"].items() if x not in _LATER_OPTIONS.items())
    if "registered_name" in config:
        result["registered_name"] = config["config"] if config["class_name"] == "function" else config["class_name"]
    return result
