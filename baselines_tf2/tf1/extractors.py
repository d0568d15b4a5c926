"""An old policy's ``cnn_extractor``, which may be a function that builds a TF1 graph."""

import warnings
from collections.abc import Mapping
from typing import Any

from baselines_tf2._sb3 import POLICY_KEYS
from baselines_tf2.engine.backend import keras
from baselines_tf2.networks import towers
from baselines_tf2.networks.features import extractor_layer, refuse_unknown
from baselines_tf2.networks.layers import NatureCnn
from baselines_tf2.tf1.tf_layers import nature_cnn


def make_extractor(cnn_extractor: Any, options: Mapping[str, Any]) -> keras.layers.Layer:
    """A policy's ``cnn_extractor`` as a layer.

    :param cnn_extractor: a Keras layer or model, a layer class, or a function.
    :param options: the policy's spare keyword arguments, for the class or the function.
    """
    if cnn_extractor is nature_cnn and not options:
        return NatureCnn()
    if cnn_extractor is nature_cnn:
        refuse_unknown({key: x for key, x in options.items() if key in POLICY_KEYS})
    if issubclass(cnn_extractor if isinstance(cnn_extractor, type) else type(cnn_extractor), keras.layers.Layer):
        return extractor_layer(cnn_extractor, options)
    if not callable(cnn_extractor):
        raise TypeError(f"cnn_extractor must be a Keras layer or model, its class, or a function: {cnn_extractor!r}.")
    from baselines_tf2.tf1.graph_mode.extractor import FunctionExtractor

    return FunctionExtractor(cnn_extractor, options)


def check_without_extractor(cnn_extractor: Any, options: Mapping[str, Any]) -> None:
    """Check the arguments of a policy that uses no extractor."""
    refuse_unknown(options)
    if cnn_extractor not in (None, nature_cnn):
        warnings.warn(
            "An MLP policy ignores cnn_extractor. Pass a Keras layer as features_extractor, or use the Cnn policy.",
            stacklevel=2,
        )


class Design(towers.Design):
    """The arguments of an old feed-forward policy, under their own names."""

    def __post_init__(self) -> None:
        if self.options.get("features_extractor") is not None:
            if self.cnn_extractor not in (None, nature_cnn):
                raise ValueError("The policy got both a features_extractor and a cnn_extractor. Keep one of them.")
        elif not self.uses_extractor:
            check_without_extractor(self.cnn_extractor, self.spare_options)
        super().__post_init__()

    def make_extractor(self) -> keras.layers.Layer:
        return make_extractor(self.cnn_extractor, self.spare_options)

    def attributes(self) -> dict[str, Any]:
        """The design under the names of a Stable Baselines policy's attributes."""
        same = {name: getattr(self, name) for name in ("cnn_extractor", "feature_extraction", "layer_norm")}
        renamed = {"activ_fn": self.act_fun, "activ": self.act_fun, "cnn_kwargs": dict(self.options)}
        return {**same, **renamed, "layers": list(self.widths)}

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments that give this design."""
        return {name: value for name, value in vars(self).items() if name != "options"} | dict(self.options)
