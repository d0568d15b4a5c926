"""Matching the weights of a Stable Baselines file with those of a policy that has Keras layers.

TF1's Keras layers ignored ``reuse``, so each further copy of a policy got weights of its own, and the copies took up
the numbers of unnamed layers. Here a policy has one set of weights.
"""

import collections
import re
import warnings
from collections.abc import Iterable, Mapping

import numpy as np

from baselines_tf2.common.saving import StoredModel
from baselines_tf2.engine.weights import Weights

_NUMBERS = re.compile(r"_\d+(?=[/:])")
_CELLS = re.compile(r"(?<=/)(lstm|gru|simple_rnn)_cell/")
_COPIES = re.compile(r"train_model/|deepq/(step_model|double_q)/|model/(pi|qf|values_fn)_\d+/")
_PREDICTING_COPY = "deepq/step_model/"


def old_parameters(stored: StoredModel, groups: Iterable[Weights]) -> dict[str, np.ndarray]:
    """The file's arrays under the model's names. It has no variables that are not trainable, so those stay."""
    kept, shapes = {}, {}
    for group in groups:
        kept |= {name: array for name, array in group.arrays().items() if name in group.frozen}
        shapes |= {name: shape for name, shape in group.shapes.items() if name not in group.frozen}
    return kept | match_old_names(stored.parameters(shapes), shapes)


def match_old_names(stored: Mapping[str, np.ndarray], shapes: Mapping[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
    """The stored arrays under the model's names. Of several copies, the one that ``predict`` used is kept."""
    copies = [name for name in stored if _COPIES.match(name) and name not in shapes]
    arrays = {name: array for name, array in stored.items() if name not in copies}
    if copies:
        warnings.warn(
            "Stable Baselines gave this policy's Keras layers separate weights for acting and for training, so they "
            "did not learn as intended. The model takes those that predict used, and trains them from now on.",
            stacklevel=2,
        )
    predicting = {name.replace(_PREDICTING_COPY, "deepq/"): stored[name] for name in copies if _PREDICTING_COPY in name}
    stored_kinds = _by_kind(arrays)
    for kind, names in _by_kind(predicting).items():
        arrays |= {old: predicting[new] for old, new in zip(stored_kinds[kind], names, strict=False)}
    renamed = {}
    for kind, names in _by_kind(shapes).items():
        olds = stored_kinds[kind]
        if set(olds) != set(names) and [arrays[old].shape for old in olds] == [shapes[name] for name in names]:
            renamed |= dict(zip(olds, names, strict=True))
    return {renamed.get(name, name): array for name, array in arrays.items()}


def _by_kind(names: Iterable[str]) -> collections.defaultdict[str, list[str]]:
    """The names that differ only in their layers' numbers, in order."""
    kinds = collections.defaultdict(list)
    for name in names:
        kinds[_CELLS.sub("", _NUMBERS.sub("", name))].append(name)
    return kinds
