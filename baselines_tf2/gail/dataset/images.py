"""Image observations, which a recording keeps as one file each."""

import os
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines_tf2._extras import require

_RGB = 3


def _opencv() -> Any:
    return require("cv2", "opencv-python-headless", "A recording of image observations")


def holds_images(space: spaces.Space) -> bool:
    """Whether an image file can hold the space's values."""
    return isinstance(space, spaces.Box) and space.dtype == np.uint8 and space.shape[2:] in ((1,), (3,), (4,))


def write_image(path: str, image: np.ndarray) -> None:
    """Write ``[height, width, channels]``. OpenCV wants colours as BGR; four channels are frames, and stay in order."""
    if not _opencv().imwrite(path, image[..., ::-1] if image.shape[2] == _RGB else image):
        raise OSError(f"Could not write {path}. Check the folder's permissions and the free space.")


def read_image(path: str) -> np.ndarray:
    """Undo :func:`write_image`."""
    opencv = _opencv()
    image = opencv.imread(path, opencv.IMREAD_UNCHANGED) if os.path.isfile(path) else None
    if image is None:
        raise ValueError(
            f"The recording needs the image {path}, which is missing or damaged. Its path is relative to the working "
            "directory of the recording: run from there, or move the image folder along."
        )
    image = np.atleast_3d(image)
    return image[..., ::-1] if image.shape[2] == _RGB else image
