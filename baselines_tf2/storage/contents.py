"""What a model file holds."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Optional

import numpy as np

from baselines_tf2.storage.legacy.parameter_lists import name_arrays
from baselines_tf2.storage.limits import MAX_UNBACKED_WIDTH, LimitError
from baselines_tf2.storage.programs import summarize_schedule
from baselines_tf2.storage.records import Partial, Record, describe, reference_of

_NOT_HYPERPARAMETERS = ("policy", "policy_recipe", "expert_dataset")

#: The entry of the training state that describes the user's subclass that saved a file.
SUBCLASS_KEY = "model_subclass"


def holds_schedule(key: str) -> bool:
    """Whether a callable under this key is a function of the progress remaining."""
    objects = ("noise", "dataset", "env", "strategy", "replay_buffer")
    return not key.startswith(("policy", "model_class")) and not key.endswith(objects)


def _widths(value: Any, inside: bool) -> Iterator[Any]:
    """The numbers under the keywords that size a built-in policy."""
    if isinstance(value, Partial):
        yield from _widths(value.keywords, inside)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _widths(item, inside or key in ("net_arch", "layers", "n_lstm"))
    elif isinstance(value, (list, tuple)):
        for item in value:
            yield from _widths(item, inside)
    elif inside and isinstance(value, (int, float, np.number)):
        yield value


@dataclass
class ModelFile:
    """A model file of any age as plain data.

    :param name: what messages call the file.
    :param algorithm: the name of the class that saved it, or None if an old file does not show it.
    :param format_version: 0 for files of Stable Baselines.
    :param data: hyperparameters and spaces, with ``storage.records`` in place of objects.
    :param arrays: the weights as they are stored.
    :param parameter_names: their names, or None for the oldest layout, which has none.
    :param state: the training state.
    """

    name: str
    algorithm: Optional[str]
    format_version: int
    data: dict[str, Any]
    arrays: list[np.ndarray]
    parameter_names: Optional[list[str]]
    state: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for key in ("policy", "policy_recipe", "policy_kwargs"):
            self.check_widths(key, self.data.get(key))

    def check_widths(self, key: str, value: Any) -> None:
        """A model builds its network before it compares the weights, so a made-up size would exhaust memory first."""
        widest = max((size for array in self.arrays if array.size for size in array.shape), default=0)
        for width in _widths(value, False):
            if width > max(widest, MAX_UNBACKED_WIDTH):
                raise LimitError(f"its {key} declares a layer of {width:,} units, and none of its weights has one")

    @property
    def observation_space(self) -> Any:
        """The gymnasium space that the network sees."""
        return self.data.get("observation_space")

    @property
    def action_space(self) -> Any:
        """The gymnasium space of the actions."""
        return self.data.get("action_space")

    @property
    def policy_class(self) -> Any:
        """The record of the policy's class, without any arguments that were bound to it."""
        policy = self.data.get("policy")
        return policy.function if isinstance(policy, Partial) else policy

    @property
    def policy_name(self) -> str:
        """The name of the policy class."""
        reference = reference_of(self.policy_class)
        return describe(self.data.get("policy")) if reference is None else reference.short_name

    @property
    def parameter_shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each stored array, by name or, if the file has no names, by position."""
        names = self.parameter_names or map(str, range(len(self.arrays)))
        return {name: array.shape for name, array in zip(names, self.arrays, strict=True)}

    @property
    def hyperparameters(self) -> dict[str, str]:
        """Everything but the policy and the spaces, ready to print."""
        return {
            key: (isinstance(value, Record) and holds_schedule(key) and summarize_schedule(value)) or describe(value)
            for key, value in self.data.items()
            if key not in _NOT_HYPERPARAMETERS and not key.endswith("_space") and not key.startswith("_")
        }

    def parameters(self, expected: Mapping[str, tuple[int, ...]]) -> dict[str, np.ndarray]:
        """The weights by name.

        :param expected: the model's names and shapes in the old order, which name the arrays of the oldest layout.
            A file with names returns all that it has.
        """
        if self.parameter_names is not None:
            return dict(zip(self.parameter_names, self.arrays, strict=True))
        return name_arrays(self.arrays, expected, self.name)
