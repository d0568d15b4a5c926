"""Initial weights, drawn with NumPy as Stable Baselines drew them."""

import contextlib
import contextvars
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Optional

import numpy as np

RELU_GAIN = math.sqrt(2)

_generator: contextvars.ContextVar[Any] = contextvars.ContextVar("generator", default=np.random)


class Start(NamedTuple):
    """How an actor-critic's weights begin, under the names of the policies' arguments.

    :param log_std_init: the logarithm of the standard deviation of continuous actions.
    :param ortho_init: if False, kernels are uniform within ``1 / sqrt(inputs)``, as PyTorch's are.
    """

    log_std_init: float = 0.0
    ortho_init: bool = True

    def changed(self) -> dict[str, Any]:
        """The arguments that differ from their defaults."""
        return {name: x for name, x in self._asdict().items() if x != self._field_defaults[name]}


_USUAL_START = Start()
_start: contextvars.ContextVar[Start] = contextvars.ContextVar("start", default=_USUAL_START)


@contextlib.contextmanager
def starting_as(start: Start) -> Iterator[None]:
    """Have :func:`ortho_init` and :func:`initial_log_std` follow a policy's arguments, in whichever layer they are."""
    if not (isinstance(start.log_std_init, numbers.Real) and math.isfinite(start.log_std_init)):
        raise ValueError(f"log_std_init must be a number, such as -1.0, but it is {start.log_std_init!r}.")
    if start.ortho_init not in (True, False):
        raise ValueError(f"ortho_init must be True or False, but it is {start.ortho_init!r}.")
    token = _start.set(start)
    try:
        yield
    finally:
        _start.reset(token)


def initial_log_std(shape: Sequence[int], *_args: Any, **_kwargs: Any) -> np.ndarray:
    """The initializer of a Gaussian policy's free deviations."""
    return np.full(tuple(map(int, shape)), _start.get().log_std_init, np.float32)


@contextlib.contextmanager
def drawing_from(generator: Optional[np.random.RandomState]) -> Iterator[None]:
    """Have the initializers use a model's generator and not NumPy's global one.

    :param generator: None gives zeros, for weights that are about to be loaded.
    """
    token = _generator.set(generator)
    try:
        yield
    finally:
        _generator.reset(token)


def current_generator() -> Any:
    """What the initializers draw from: see :func:`drawing_from`."""
    return _generator.get()


def drawn(draw: Callable[[Any, tuple[int, ...]], np.ndarray]) -> Callable[..., np.ndarray]:
    """An initializer, for Keras or TF1, from a function of a generator and a shape."""

    def initialize(shape: Sequence[int], *_args: Any, **_kwargs: Any) -> np.ndarray:
        generator, shape = _generator.get(), tuple(map(int, shape))
        return np.zeros(shape, np.float32) if generator is None else draw(generator, shape).astype(np.float32)

    return initialize


def ortho_init(scale: float = 1.0) -> Callable[..., np.ndarray]:
    """Orthogonal kernels times ``scale``, from the SVD of a normal draw. Keras' QR would give other numbers."""

    def draw(generator: Any, shape: tuple[int, ...]) -> np.ndarray:
        if not _start.get().ortho_init:
            return generator.uniform(-1, 1, shape) / math.sqrt(math.prod(shape[:-1]))
        noise = generator.standard_normal((math.prod(shape[:-1]), shape[-1]))
        left, _, right = np.linalg.svd(noise, full_matrices=False)
        return scale * (left if left.shape == noise.shape else right).reshape(shape)

    return drawn(draw)
