"""Settings as the RL Baselines Zoo writes them: YAML files, and Python values in text. Nothing in them is run."""

import ast
import contextlib
import functools
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Optional

import yaml

from baselines_tf2.core.saving import tensorflow_names
from baselines_tf2.envs.env_api import successor_of
from baselines_tf2.storage.paths import writing
from baselines_tf2.storage.records import Reference

Settings = dict[str, Any]

#: The settings whose value may be a mapping. Any other key with a mapping under it starts a section.
_MAPPINGS = ("policy_kwargs", "normalize", "env_kwargs", "env_wrapper", "callback", "writers", "optimizer")
_MAPPINGS += ("replay_buffer_kwargs", "monitor_kwargs", "vec_env_wrapper")
#: The settings that are text, whatever they look like.
_TEXTS = ("env", "load", "statistics", "imports", "tensorboard_log", "expert_dataset")
_WORDS = {"true": True, "false": False, "none": None, "null": None}
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")
_ACTIVATION = re.compile(r"(tf|tensorflow|keras)(\.\w+)+")


class _Loader(yaml.SafeLoader):
    """Also reads the two Python tags of the zoo's ``config.yml``, as plain containers."""

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        keys = [str(key.value) for key, _ in node.value]
        for key in sorted({key for key in keys if keys.count(key) > 1} - {"<<"}):
            warnings.warn(f"{self.name} has {key} twice in one place. The last one counts.", stacklevel=2)
        return node

    def construct_number(self, node: Any) -> Any:
        """A number as people read it. YAML takes 010 for eight and 1:30 for ninety. 50.000 stays text for now."""
        if ":" in node.value or _MAY_BE_THOUSANDS.fullmatch(node.value):
            return node.value
        if re.fullmatch(r"[+-]?0\d+", node.value):
            return int(node.value)
        return yaml.SafeLoader.yaml_constructors[node.tag](self, node)

    def construct_pairs_as_dict(self, node: Any) -> dict[Any, Any]:
        return dict(*self.construct_sequence(node, deep=True))


_Loader.add_constructor(
    "tag:yaml.org,2002:python/object/apply:collections.OrderedDict", _Loader.construct_pairs_as_dict
)
_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:python/tuple", lambda loader, node: loader.construct_yaml_seq(node))


def is_atari(env_id: str) -> bool:
    """Whether an id gets DeepMind's preprocessing, and the section ``atari``."""
    return "NoFrameskip" in env_id or env_id.startswith("ALE/")


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in a file."""
    if path.suffix == ".py":
        raise ValueError(f"{path} is a program, and settings are never run. Write them as YAML.")
    try:
        with path.open("rb") as file:
            contents = yaml.load(file, _Loader)
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise ValueError(
            f"{path} is not plain YAML in UTF-8: {error}. Indent with plain spaces, not tabs or no-break spaces, and "
            "put one after each colon."
        ) from error
    if not isinstance(contents, dict) or not contents:
        raise ValueError(f"{path} holds no settings. Write one on each line, as in 'gamma: 0.99'.")
    return {str(key): value for key, value in contents.items()}


def sections_of(contents: Mapping[str, Any]) -> dict[str, Settings]:
    """A file's sections for envs, if it has any."""
    return {key: value for key, value in contents.items() if isinstance(value, dict) and key not in _MAPPINGS}


def read_settings(path: Path, env_id: Optional[str] = None) -> Settings:
    """A file's settings or, if it has a section for each env, those for ``env_id``."""
    contents = read_yaml(path)
    sections = sections_of(contents)
    if not sections:
        return contents
    if env_id is None:
        raise ValueError(f"{path} has a section for each env. Choose one with --env.")
    strays = [key for key in contents if key not in sections and contents[key] is not None]
    if strays:
        raise ValueError(f"{path} has {strays[0]} outside the sections for the envs. Indent it under one of them.")
    retired = [name for name in sections if successor_of(name) == env_id]
    for name in (env_id, *retired, successor_of(env_id), "atari" if is_atari(env_id) else None, "default"):
        if name in sections:
            return {str(key): value for key, value in sections[name].items()}
    raise ValueError(f"{path} has no section for {env_id}. It has: {', '.join(sections)}.")


def parse(value: Any, names_as_text: bool = False) -> Any:
    """Replace each text that spells a number, a constant, a container or an activation by that value.

    :param names_as_text: leave every name, such as ``nn.ReLU`` or ``tf.nn.relu``, as text.
    """
    if isinstance(value, Mapping):
        return {key: parse(item, names_as_text) for key, item in value.items()}
    if isinstance(value, list):
        return [parse(item, names_as_text) for item in value]
    if not isinstance(value, str):
        return value
    text = value.strip()
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    if not (text.startswith(("dict(", "[", "{", "(", "'", '"')) or _ACTIVATION.fullmatch(text)):
        return _WORDS.get(text.lower(), text)
    try:
        return _evaluate(ast.parse(text.replace("\N{NO-BREAK SPACE}", " "), mode="eval").body, names_as_text)
    except (SyntaxError, ValueError, TypeError) as error:
        raise ValueError(
            f"Cannot read {text!r}. It may hold numbers, quoted text, lists, dict(...) and activations such as "
            "tf.nn.relu; check its brackets and names."
        ) from error


def with_values(settings: Settings) -> Settings:
    """The same settings for a file, with values in place of the texts that spell them, where YAML can hold those."""
    return {key: value if key in _TEXTS else _as_value(value, key in _MAPPINGS) for key, value in settings.items()}


def _as_value(given: Any, may_be_mapping: bool = True) -> Any:
    if isinstance(given, dict):
        return {key: _as_value(item) for key, item in given.items()}
    if isinstance(given, list):
        return [_as_value(item) for item in given]
    if isinstance(given, str) and not _MAY_BE_THOUSANDS.fullmatch(given.strip()):
        with contextlib.suppress(ValueError, yaml.YAMLError):  # An activation stays text, and so does a tuple.
            value = parse(given)
            if parse(yaml.safe_load(yaml.safe_dump(value))) == value and (may_be_mapping or type(value) is not dict):
                return value
    return given


def write_settings(path: Path, settings: Settings) -> None:
    """Write a file that :func:`read_settings` reads."""
    with writing(path) as file:
        yaml.safe_dump(with_values(settings), file, encoding="utf-8", allow_unicode=True, sort_keys=False)


def _evaluate(node: ast.expr, names_as_text: bool) -> Any:
    inner = functools.partial(_evaluate, names_as_text=names_as_text)
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "dict" and not node.args:
        if all(keyword.arg for keyword in node.keywords):
            return {keyword.arg: inner(keyword.value) for keyword in node.keywords}
    elif isinstance(node, ast.Dict):
        return {ast.literal_eval(key): inner(item) for key, item in zip(node.keys, node.values, strict=True)}
    elif isinstance(node, (ast.List, ast.Tuple)):
        return (list if isinstance(node, ast.List) else tuple)(map(inner, node.elts))
    elif names_as_text and isinstance(node, (ast.Name, ast.Attribute)):
        return ast.unparse(node)
    elif _ACTIVATION.fullmatch(ast.unparse(node)):
        module, _, name = re.sub(r"^tf\b", "tensorflow", ast.unparse(node)).rpartition(".")
        activation = tensorflow_names.find(Reference(module, name))
        if activation is not None:
            return activation
    return ast.literal_eval(node)


def check_count(name: str, given: Any) -> None:
    """Refuse a count that is written as 50.000, which is fifty thousand in much of the world."""
    if isinstance(given, str) and _MAY_BE_THOUSANDS.fullmatch(given.strip()):
        raise ValueError(
            f"{name} is {given}. Write {parse(given):.0f} or {given.replace('.', '')}, whichever you mean."
        )


def flag_setting(settings: Settings, name: str) -> bool:
    """A setting that is on or off."""
    value = parse(settings.get(name, False))
    if value not in (True, False, None):
        raise ValueError(f"{name} must be true or false, but it is {value!r}.")
    return bool(value)


def whole_setting(settings: Settings, name: str, default: Optional[int] = 1) -> int:
    """A setting that counts something."""
    check_count(name, settings.get(name))
    value = parse(settings.get(name, default))
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not (value >= 1 and value % 1 == 0):
        raise ValueError(f"{name} must be a whole number, 1 or more, but it is {value!r}.")
    return int(value)
