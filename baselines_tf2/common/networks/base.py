"""Keras layers as a pure function of named weights."""

import re
from collections.abc import Mapping
from typing import Any

from baselines_tf2.engine.backend import keras, tf
from baselines_tf2.engine.weights import Weights


class LayerGroup:
    """The layers of one network, in the order in which its files list their parameters."""

    def __init__(self) -> None:
        self._layers: list[tuple[str, keras.layers.Layer]] = []
        self._variables: dict[str, Any] = {}

    def add(self, scope: str, layer: Any) -> Any:
        """Register and return a layer, whose parameters are named ``<scope>/<its name>/<weight's name>:0``.

        A layer may give the part after the scope itself, through ``named_variables()``.
        """
        self._layers.append((scope, layer))
        return layer

    def collect(self) -> Weights:
        """Gather the weights, once every layer has been built by a first call."""
        own, users = {}, {}
        for scope, layer in self._layers:
            named = hasattr(layer, "named_variables")
            # Keras numbers unnamed layers per process, so only a position is the same in the next one.
            found = layer.named_variables() if named else _by_position(layer)
            while any(f"{scope}/{name}:0" in self._variables for name in found):
                found = {_next_number(name): x for name, x in found.items()}
            variables = {f"{scope}/{name}:0": x for name, x in found.items() if x.dtype == "float32"}
            self._variables.update(variables)
            (own if named else users).update({name: x.value for name, x in variables.items()})
        frozen = [name for name, variable in self._variables.items() if not variable.trainable]
        weights = Weights({name: variable.numpy() for name, variable in self._variables.items()}, frozen)
        weights.mirror(own, watched=False)
        weights.mirror(users, watched=bool(users))
        return weights

    def using(self, weights: Mapping[str, tf.Tensor]) -> Any:
        """A context in which the layers compute with these tensors in place of their variables."""
        return keras.StatelessScope([(x, weights[name]) for name, x in self._variables.items() if name in weights])


def _next_number(name: str) -> str:
    """TF1's name for a weight whose layer's name an extractor has taken: ``dense/b`` becomes ``dense_1/b``."""
    return re.sub(r"(?:_(\d+))?(?=/|$)", lambda match: f"_{int(match[1] or 0) + 1}", name, count=1)


def _by_position(layer: keras.layers.Layer) -> dict[str, Any]:
    return {f"extractor/{index}_{variable.name}": variable for index, variable in enumerate(layer.weights)}
