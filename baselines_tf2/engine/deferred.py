"""Put off the imports that TensorFlow and Keras make for features that a training run does not use.

Only the importing module gets a stand-in. ``sys.modules`` never holds one, so all other code gets the real thing.
"""

import builtins
import contextlib
import importlib.util
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, Optional

#: Each importing module, with what it uses only inside its functions. A class that it derives from cannot wait.
_USED_LATER = {
    "keras": "keras.wrappers",  # which imports scikit-learn
    "keras._tf_keras.keras": "keras.wrappers",
    "keras.src.callbacks.orbax_checkpoint": "jax",
    "keras.src.callbacks.remote_monitor": "requests",
    "keras.src.legacy.saving.legacy_h5_format": "h5py",
    "keras.src.saving.file_editor": "IPython",
    "keras.src.saving.saving_lib": "huggingface_hub",
    "keras.src.utils.audio_dataset_utils": "scipy",
    "keras.src.visualization.draw_bounding_boxes": "cv2",
    "keras.src.visualization.plot_bounding_box_gallery": "matplotlib",
    "keras.src.visualization.plot_image_gallery": "matplotlib",
    "tensorflow.lite.python.util": "jax",
    "tensorflow.python.distribute.failure_handling.failure_handling_util": "requests",
    "tensorflow.python.keras.callbacks": "requests",
    "tensorflow.python.keras.engine.training": "h5py",
    "tensorflow.python.keras.engine.training_arrays_v1": "scipy",
    "tensorflow.python.keras.engine.training_v1": "scipy",
    "tensorflow.python.keras.saving.hdf5_format": "h5py",
    "tensorflow.python.keras.saving.save": "h5py",
    "tensorflow.python.summary.tb_summary": "tensorboard",
}


class Deferred:
    """Stands for a module or a function, given by its dotted name, and imports it on first use."""

    #: While the imports run, an attribute is one more stand-in: ``import a.b as c`` asks for one, as does a probe.
    importing = False

    def __init__(self, name: str) -> None:
        self.__name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_") and attribute not in ("__version__", "__all__"):
            raise AttributeError(attribute)  # tools that search all modules' globals must not set off the import
        if Deferred.importing:
            return Deferred(f"{self.__name}.{attribute}")
        return getattr(pkgutil.resolve_name(self.__name), attribute)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return pkgutil.resolve_name(self.__name)(*args, **kwargs)

    def __dir__(self) -> list[str]:
        return dir(pkgutil.resolve_name(self.__name))


def _can_wait(importer: str, targets: Sequence[str]) -> bool:
    """A package that is missing cannot: its importer expects the ImportError."""
    later = _USED_LATER[importer]
    is_listed = all(f"{target}.".startswith(f"{later}.") for target in targets)
    return is_listed and later not in sys.modules and importlib.util.find_spec(later) is not None


@contextlib.contextmanager
def unused_imports_deferred() -> Iterator[None]:
    """Import TensorFlow and Keras within this block."""
    real_import = builtins.__import__

    def __import__(
        name: str, globals: Any = None, locals: Any = None, fromlist: Optional[Sequence[str]] = (), level: int = 0
    ) -> Any:
        importer = globals.get("__name__") if isinstance(globals, dict) else None
        if importer in _USED_LATER and not level:
            parts = {part: f"{name}.{part}" for part in fromlist or ()}
            if _can_wait(importer, list(parts.values()) or [name]):
                stand_ins = {part: Deferred(target) for part, target in parts.items()}
                return SimpleNamespace(**stand_ins) if parts else Deferred(name.partition(".")[0])
        return real_import(name, globals, locals, fromlist, level)

    builtins.__import__, Deferred.importing = __import__, True
    try:
        yield
    finally:
        builtins.__import__, Deferred.importing = real_import, False
