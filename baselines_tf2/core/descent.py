"""From losses to new weights: a model's optimizers, applied to its training state inside an update."""

import contextlib
import fnmatch
import math
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

from baselines_tf2.core import keras_optimizer
from baselines_tf2.core.optimizers import Optimizer, Setting
from baselines_tf2.engine.backend import tf
from baselines_tf2.engine.compiled import Tensors
from baselines_tf2.engine.dispatch import unfused
from baselines_tf2.engine.group import ProcessGroup
from baselines_tf2.engine.optimizers import Scalar, clip_by_norm, clip_pieces
from baselines_tf2.engine.state import TrainingState, poisoned
from baselines_tf2.networks.base import KerasNetwork
from baselines_tf2.networks.modes import Pass
from baselines_tf2.networks.users_layers import LayerWeights, refuse_shared

#: The groups of the training state that hold the policy's weights, and those of ``build_layers``.
WEIGHTS, LAYERS = "weights", "layers"
_SEED = "layer_seed"


class _Run(NamedTuple):
    """Consecutive weights of one group."""

    group: str
    names: list[str]
    start: int
    stop: int


class Descent:
    """Gives an update its named weights, and steps them.

    :param optimizers: by the names of their slots. The first also trains ``layers``, on the sum of all losses.
    :param chosen: a Keras optimizer, to take the place of the rules that are ``replaceable``.
    """

    def __init__(
        self,
        optimizers: Mapping[str, Optimizer],
        state: TrainingState,
        policy: Any,
        layers: Optional[KerasNetwork] = None,
        chosen: Optional[Any] = None,
    ) -> None:
        if layers is not None and not optimizers:
            raise ValueError(
                "This algorithm steps its weights in its own way, so it cannot train build_layers' layers."
            )
        self.group, self.chosen = ProcessGroup(), chosen
        self._chosen_frozen: set[str] = set()
        self._optimizers, self._layouts, self._layers = dict(optimizers), state.weights, layers
        parts = {slot: list(optimizer.parts) for slot, optimizer in optimizers.items()}
        if layers is not None:
            next(iter(parts.values())).append(LAYERS)
        self._runs = {slot: {name: self._find(name, policy) for name in names} for slot, names in parts.items()}
        self._trained = list(
            dict.fromkeys([WEIGHTS, *(x.group for each in self._runs.values() for x in each.values())])
        )
        self._fixed = {name: layout.frozen for name, layout in self._layouts.items() if name in self._trained}
        #: The trained groups that have Keras layers of the user's.
        self.users = {name: x for name in self._trained if isinstance(x := self._layouts[name], LayerWeights)}
        refuse_shared([variable for group in self.users.values() for variable in group.keras_variables.values()])
        #: The slots that belong to ``chosen``, or would.
        self.replaceable = [slot for slot, optimizer in optimizers.items() if optimizer.replaceable]
        self._rules = {slot: optimizer.rule for slot, optimizer in optimizers.items()}
        if chosen is not None:
            keras_optimizer.warn_of_own_rate(chosen)
            keras_optimizer.warn_of_idle_exclusion(chosen, self.names())
            self._rules |= {slot: keras_optimizer.KerasRule(chosen, self._shapes(slot)) for slot in self.replaceable}

    def _find(self, part: str, policy: Any) -> _Run:
        group = part if part in self._layouts else WEIGHTS
        layout = self._layouts[group]
        try:
            names = list(layout.shapes) if part in self._layouts else policy.weight_names(part)
        except (KeyError, AttributeError):
            raise ValueError(f"An optimizer is to train {part!r}, but the policy's network has no such part.") from None
        run = _Run(group, names, layout.slices[names[0]].start, layout.slices[names[-1]].stop)
        if run.stop - run.start != sum(math.prod(layout.shapes[name]) for name in names):
            raise ValueError(f"The policy must create these weights one after another: {', '.join(names)}")
        return run

    def _shapes(self, slot: str) -> dict[str, tuple[int, ...]]:
        return {name: self._layouts[run.group].shapes[name] for run in self._runs[slot].values() for name in run.names}

    def initial_slots(self) -> dict[str, np.ndarray]:
        """The state of each optimizer before its first step."""
        return {slot: x.slots(sum(map(math.prod, self._shapes(slot).values()))) for slot, x in self._rules.items()}

    # Freezing

    def names(self, patterns: Sequence[str] = ("",)) -> list[str]:
        """The weights of the trained groups whose names start with one of the patterns or match it as a glob."""
        known = [name for group in self._fixed for name in self._layouts[group].shapes]
        found = set()
        for pattern in patterns:
            if not isinstance(pattern, str):
                raise TypeError(f"Give each name of weights as a string of its own, not {pattern!r}.")
            matches = {name for name in known if name.startswith(pattern) or fnmatch.fnmatchcase(name, pattern)}
            if pattern and not matches:
                raise ValueError(f"No trained weight matches {pattern!r}. Their names are: {', '.join(known)}")
            found |= matches
        return [name for name in known if name in found]

    @property
    def frozen(self) -> list[str]:
        """The weights that ``freeze`` holds still."""
        return sorted(self._chosen_frozen)

    @frozen.setter
    def frozen(self, names: Iterable[str]) -> None:
        names = self._chosen_frozen = set(names)
        for group, fixed in self._fixed.items():
            self._layouts[group].frozen = fixed | (names & self._layouts[group].shapes.keys())

    def follow_layers(self) -> bool:
        """Take up the ``trainable`` flags of the user's layers, and return whether any has changed."""
        if not [group for group in self.users.values() if group.follow_flags()]:
            return False
        frozen = self._chosen_frozen
        self._fixed |= {name: group.untrainable() for name, group in self.users.items()}
        self.frozen = frozen
        return True

    def seeded(self, inputs: Mapping[str, Any], generator: np.random.RandomState) -> Mapping[str, Any]:
        """An update's inputs, with a seed for the user's layers. It is read from the generator, which does not move."""
        if not self.users:
            return inputs
        _, key, position, *_ = generator.get_state()
        return {**inputs, _SEED: np.array([key[position % len(key)] >> 1, position], np.int32)}

    # Inside an update

    @staticmethod
    def at_step(inputs: Tensors, index: tf.Tensor) -> Tensors:
        """The inputs for one of a loop's steps, in which random layers draw anew."""
        return {**inputs, _SEED: tf.random.fold_in(inputs[_SEED], index)} if _SEED in inputs else inputs

    @contextlib.contextmanager
    def at(self, state: Tensors, inputs: Optional[Tensors] = None, training: bool = True) -> Iterator[Pass]:
        """Give the state's trained weights by name. Within the block, the model's own layers compute with them.

        :param inputs: the update's, for their seed.
        :param training: whether a network runs in training mode on these weights. It never does on a copy of the dict.
        """
        groups = [self._layouts[group].split(state[group]) for group in self._trained if group in state]
        trains = training and any(group.trains for group in self.users.values())
        weights = Pass({name: x for group in groups for name, x in group.items()}, trains, (inputs or {}).get(_SEED))
        with contextlib.nullcontext() if self._layers is None else self._layers.using(weights):
            yield weights

    def step(
        self,
        state: Tensors,
        weights: Tensors,
        losses: Mapping[str, Optional[tf.Tensor]],
        inputs: Tensors,
        only: Optional[Collection[str]] = None,
        checks_loss: bool = True,
    ) -> Tensors:
        """Step each optimizer once, all from the same weights, and return the part of the state that changes.

        :param weights: from :meth:`at`, as the losses were computed from them.
        :param losses: a scalar for each part. An optimizer rests if the losses of its parts are None.
        :param only: the slots of the optimizers to step; by default all.
        :param checks_loss: whether a loss that is not finite fails the update. A loop may check once, at its end.
        """
        runs = {slot: x for slot, x in self._runs.items() if (only is None or slot in only) and self._moves(x, losses)}
        total = tf.add_n([loss for loss in losses.values() if loss is not None])
        penalized = weights.penalized if isinstance(weights, Pass) else tf.identity
        losses = {part: None if x is None else penalized(x) for part, x in {**losses, LAYERS: total}.items()}
        plain, total = total, losses[LAYERS]
        if any(LAYERS in parts for parts in runs.values()):
            self._warn_of_idle_layers(plain, weights)
        gradients = {slot: self._gradient(slot, weights, losses, inputs) for slot in runs}
        if self.group.size > 1:  # one exchange, in which a loss that is not finite reaches every process
            joined = self.group.mean(poisoned(tf.concat(list(gradients.values()), axis=0), total))
            gradients = dict(zip(runs, tf.split(joined, [x.shape[0] for x in gradients.values()]), strict=True))
        changed, pieces = {}, {}
        for slot, parts in runs.items():
            optimizer, spans = self._optimizers[slot], _merged(parts.values())
            old = _joined([_piece(state, span) for span in spans])
            gradient = clip_by_norm(gradients[slot], _limit(optimizer.clip_norm, inputs))
            rate = poisoned(inputs[optimizer.rate], total) if checks_loss else inputs[optimizer.rate]
            new, changed[slot] = self._rules[slot].step(old, state[slot], gradient, rate, inputs)
            new = self._without_frozen(slot, new, old)
            for span, piece in zip(spans, tf.split(new, [x.stop - x.start for x in spans]), strict=True):
                pieces.setdefault(span.group, []).append((span.start, piece))
        changed |= {group: _spliced(state[group], found) for group, found in pieces.items()}
        return self.settled(state, changed, getattr(weights, "new_state", {}))

    def settled(self, state: Tensors, changed: Tensors, new_state: Tensors) -> Tensors:
        """A stepped state, after the constraints of the user's layers and with what these have assigned to weights."""
        changed = dict(changed)
        for name, group in self.users.items():
            assigned = {x: value for x, value in new_state.items() if x in group.shapes}
            assigned = {x: self.group.mean(value) for x, value in assigned.items() if x not in self._chosen_frozen}
            if name in changed and (assigned or group.constraints()):
                named, old = group.split(changed[name]), group.split(state[name])
                named |= {
                    x: value if x in group.frozen else value + (named[x] - old[x]) for x, value in assigned.items()
                }
                named |= {x: constraint(named[x]) for x, constraint in group.constraints().items()}
                changed[name] = tf.concat([tf.reshape(x, [-1]) for x in named.values()], axis=0)
        return changed

    @staticmethod
    def _moves(parts: Mapping[str, _Run], losses: Mapping[str, Optional[tf.Tensor]]) -> bool:
        missing = [name for name in parts if name != LAYERS and name not in losses]
        if missing:
            raise ValueError(f"There is no loss for {', '.join(missing)}. The losses are for: {', '.join(losses)}.")
        return any(losses[name] is not None for name in parts if name != LAYERS)

    def _gradient(self, slot: str, weights: Tensors, losses: Mapping[str, Any], inputs: Tensors) -> tf.Tensor:
        runs = self._runs[slot]
        pieces = []
        for part, run in runs.items():
            pieces += self._layouts[run.group].gradient_pieces(losses[part], weights, run.names)
        gradient, limit = _joined(pieces), _limit(self._optimizers[slot].clip_each, inputs)
        return gradient if limit is None else clip_pieces(gradient, [x.shape[0] for x in pieces], limit)

    def _warn_of_idle_layers(self, loss: tf.Tensor, weights: Tensors) -> None:
        for part, names in self._layers.parts.items():
            if all(x is None for x in tf.gradients(loss, [weights[name] for name in names])):
                warnings.warn(f"The layer {part!r} is not trained, because the loss does not use it.", stacklevel=2)

    def _without_frozen(self, slot: str, new: tf.Tensor, old: tf.Tensor) -> tf.Tensor:
        """A momentum or a weight decay would move a weight that has no gradient."""
        frozen = [name in self._layouts[run.group].frozen for run in self._runs[slot].values() for name in run.names]
        if not any(frozen):
            return new
        return tf.where(np.repeat(frozen, list(map(math.prod, self._shapes(slot).values()))), old, new)


def _limit(setting: Optional[Setting], inputs: Tensors) -> Optional[Scalar]:
    return inputs.get(setting) if isinstance(setting, str) else setting


def _merged(runs: Iterable[_Run]) -> list[_Run]:
    """Runs that follow each other in a group, as one."""
    spans = []
    for run in runs:
        if spans and (spans[-1].group, spans[-1].stop) == (run.group, run.start):
            spans[-1] = spans[-1]._replace(stop=run.stop)
        else:
            spans.append(run)
    return spans


def _piece(state: Tensors, span: _Run) -> tf.Tensor:
    flat = state[span.group]
    return flat if span.stop - span.start == flat.shape[0] else flat[span.start : span.stop]


def _joined(pieces: Sequence[tf.Tensor]) -> tf.Tensor:
    return pieces[0] if len(pieces) == 1 else tf.concat(unfused(*pieces), axis=0)


def _spliced(flat: tf.Tensor, found: list[tuple[int, tf.Tensor]]) -> tf.Tensor:
    """A vector with other pieces at the given positions."""
    pieces, position = [], 0
    for start, piece in sorted(found, key=lambda pair: pair[0]):
        if start < position:
            raise ValueError("Two optimizers train the same weights. Give these to one, and add up their losses.")
        pieces += [flat[position:start], piece] if start > position else [piece]
        position = start + piece.shape[0]
    return _joined([*pieces, flat[position:]] if position < flat.shape[0] else pieces)
