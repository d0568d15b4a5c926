"""Which of today's modules stands for an old one. The launcher and the rewriter both follow this."""

from typing import Optional

GYM = "baselines_tf2.migration.gym"
TF1 = "baselines_tf2.migration.tf1"
API_VERSION = "2.10.2"

# These parts of TensorFlow have no TF1 form to offer.
_UNCHANGED = ("keras", "python", "core", "compiler", "lite.python", "tools", "compat.v2")


def is_within(name: str, package: str) -> bool:
    """Whether a dotted name is the package or lies inside it."""
    return name == package or name.startswith(package + ".")


def route(module: str) -> Optional[str]:
    """The module to import in place of this one, or None if it stays."""
    package, dot, rest = module.partition(".")
    if package == "stable_baselines":
        return "baselines_tf2" + dot + rest
    if package == "gym":
        return GYM + dot + rest
    if package != "tensorflow":
        return None
    if is_within(rest, "compat.v1"):
        plain = "tensorflow" + rest.removeprefix("compat.v1")
        return route(plain) or plain
    return None if any(is_within(rest, part) for part in _UNCHANGED) else TF1 + dot + rest
