"""What a rewritten file still needs from its author."""

import importlib
import re
from types import ModuleType
from typing import NamedTuple, Optional

import libcst as cst
from libcst import matchers, metadata
from libcst.helpers import get_full_name_for_node

from baselines_tf2.migration.routes import GYM, TF1, is_within

_MODEL_CLASS = re.compile(r"baselines_tf2\.(.*\.)?(A2C|ACER|ACKTR|DDPG|DQN|GAIL|HER|PPO[12]|SAC|TD3|TRPO|\w+RLModel)")
_NEEDS_GYM = re.compile(r"gym_\w+|\w+_gym|\w+gym|retro|pybullet_envs|roboschool|nes_py|procgen")
_RETIRED_IDS = {
    r"(Ant|HalfCheetah|Hopper|Humanoid(Standup)?|Inverted(Double)?Pendulum|Pusher|Reacher|Swimmer|Walker2d)-v[123]": (
        "needs mujoco-py, which is gone. Install gymnasium[mujoco] and use its -v4 or -v5; the physics differ, so "
        "retrain or fine-tune old models."
    ),
    r"(Fetch[A-Z]|Hand(Reach|Manipulate))\w*-v[01]": (
        "has moved. Install gymnasium-robotics, import it, and use the current version of the id."
    ),
    r"(NChain|Roulette|GuessingGame|HotterColder|(Repeat)?Copy|Reverse|ReversedAddition3?|DuplicatedInput)-v0"
    r"|(Striker|Thrower)-v2": "is not in gymnasium. Copy its class into the project and register it.",
}
# For a name that has no counterpart: the remedy under the first prefix that fits.
_REMEDIES = {
    f"{GYM}.vector": "Use make_vec_env or SubprocVecEnv.",
    GYM: "Use gymnasium's counterpart, or copy the old code into the project.",
    f"{TF1}.contrib": "Of tf.contrib, only the common layers and rnn are supplied: use tf.layers or Keras layers.",
    TF1: "Use its TensorFlow 2 counterpart.",
    "baselines_tf2": "It was part of the TF1 training graph or an example: use the public API, or TensorFlow 2's.",
}


class Finding(NamedTuple):
    """Something at a line of a file, with its remedy."""

    line: int
    text: str


def find_obstacles(module: cst.Module, local_modules: frozenset[str]) -> list[Finding]:
    """The findings of a rewritten module, in order. Our own modules are imported to see which names they have."""
    visitor = _Inspector(local_modules)
    metadata.MetadataWrapper(module).visit(visitor)
    return sorted(visitor.findings)


def _old_spelling(name: str) -> str:
    return name.replace(GYM, "gym").replace(TF1, "tf").replace("baselines_tf2", "stable_baselines")


def _why_missing(dotted: str) -> Optional[str]:
    """Why one of our dotted names does not lead anywhere, if it does not. Only modules are looked into."""
    path, *parts = dotted.split(".")
    found = importlib.import_module(path)
    for part in parts:
        if not isinstance(found, ModuleType):
            return None
        path = f"{path}.{part}"
        try:
            found = getattr(found, part) if hasattr(found, part) else importlib.import_module(path)
        except Exception as error:  # An optional dependency may fail in any way.
            if not (isinstance(error, ModuleNotFoundError) and is_within(path, error.name or "")):
                return f"{_old_spelling(path)} cannot be imported: {' '.join(str(error).split())}"
            remedy = next(text for prefix, text in _REMEDIES.items() if is_within(path, prefix))
            return f"{_old_spelling(path)} is not supplied. {remedy}"
    return None


class _Inspector(cst.CSTVisitor):
    METADATA_DEPENDENCIES = (metadata.QualifiedNameProvider, metadata.PositionProvider, metadata.ParentNodeProvider)

    def __init__(self, local_modules: frozenset[str]) -> None:
        super().__init__()
        self.findings: set[Finding] = set()
        self._local_modules = local_modules
        self._model_classes: set[str] = set()

    def _note(self, node: cst.CSTNode, text: str) -> None:
        self.findings.add(Finding(self.get_metadata(metadata.PositionProvider, node).start.line, text))

    def _names(self, node: cst.CSTNode) -> set[str]:
        return {name.name for name in self.get_metadata(metadata.QualifiedNameProvider, node, set())}

    def _check_name(self, node: cst.CSTNode, dotted: str) -> None:
        reason = _why_missing(dotted) if is_within(dotted, "baselines_tf2") else None
        if reason and all(reason != finding.text for finding in self.findings):
            self._note(node, reason)

    def _check_import(self, node: cst.CSTNode, dotted: str) -> None:
        self._check_name(node, dotted)
        package = dotted.partition(".")[0]
        if package == "mujoco_py":
            self._note(node, "mujoco_py is no longer maintained. Use the mujoco package, and gymnasium's -v5 ids.")
        elif _NEEDS_GYM.fullmatch(package) and package not in self._local_modules:
            self._note(
                node,
                f"{package} may import the old gym itself. Call baselines_tf2.migration.install() before this line, "
                "or use its release for gymnasium.",
            )

    def visit_Import(self, node: cst.Import) -> bool:
        for alias in node.names:
            self._check_import(alias, alias.evaluated_name)
        return False

    def visit_ImportFrom(self, node: cst.ImportFrom) -> bool:
        if not node.relative:
            module = get_full_name_for_node(node.module)
            if isinstance(node.names, cst.ImportStar):
                self._check_import(node, module)
            else:
                for alias in node.names:
                    self._check_import(alias, f"{module}.{alias.evaluated_name}")
        return False

    def visit_Attribute(self, node: cst.Attribute) -> None:
        for name in self._names(node):
            self._check_name(node, name)
            if name == f"{TF1}.summary.merge_all" and not self._is_inside(node, cst.With):
                self._note(node, "There is no training graph to summarize. Log with locals['writer'].add_scalars.")
            if name == f"{TF1}.placeholder" and not self._is_inside(node, cst.With, cst.FunctionDef):
                self._note(node, "There is no default graph. Build this inside `with tf.Graph().as_default():`.")
        owner = get_full_name_for_node(node.value) or ""
        if re.search(r"(^|\.)model$", owner) and node.attr.value in ("value_target", "train_model", "_train"):
            self._note(
                node,
                f"model.{node.attr.value} was part of the TF1 training graph. Read values from a callback's locals, "
                "the logger or get_parameters().",
            )

    def _is_inside(self, node: cst.CSTNode, *kinds: type) -> bool:
        while not isinstance(node, cst.Module):
            node = self.get_metadata(metadata.ParentNodeProvider, node)
            if isinstance(node, kinds):
                return True
        return False

    def visit_SimpleString(self, node: cst.SimpleString) -> None:
        for pattern, remedy in _RETIRED_IDS.items():
            if re.fullmatch(pattern, node.raw_value):
                self._note(node, f"{node.raw_value} {remedy}")

    def visit_ClassDef(self, node: cst.ClassDef) -> None:
        bases = {name for base in node.bases for name in self._names(base.value)}
        if not (bases & self._model_classes or any(map(_MODEL_CLASS.fullmatch, bases))):
            return
        self._model_classes |= self._names(node.name)
        for method in node.body.body:
            name = method.name.value if isinstance(method, cst.FunctionDef) else ""
            if name not in ("setup_model", "learn", "_train_step", "_setup_learn", "_make_runner"):
                continue
            used = {found.attr.value for found in matchers.findall(method, matchers.Attribute())}
            if name.startswith("_") or name not in used or used & {"sess", "graph"}:
                self._note(
                    method,
                    f"{node.name.value}.{name} rebuilds or drives the TF1 training graph, which is gone. Move the "
                    "change into a callback, a custom policy or an env wrapper, or redo it on the new class's loss.",
                )
