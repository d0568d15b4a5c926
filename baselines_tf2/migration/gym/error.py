"""gym's exceptions. They are gymnasium's, where it still has them."""

from gymnasium.error import DependencyNotInstalled, DeprecatedEnv, Error, InvalidAction, ResetNeeded, UnregisteredEnv

__all__ = ["DependencyNotInstalled", "DeprecatedEnv", "Error", "InvalidAction", "ResetNeeded", "UnregisteredEnv"]
__all__ += ["InvalidFrame", "ResetNotAllowed", "UnsupportedMode"]


class UnsupportedMode(Error):
    """An env cannot render in the mode asked for."""


class ResetNotAllowed(Error):
    """An env was reset in the middle of an episode, and forbids that."""


class InvalidFrame(Error):
    """A picture does not fit its video."""
