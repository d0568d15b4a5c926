"""Action distributions.

Shapes: parameters are ``[batch, n]``; log-probabilities, entropies and divergences are ``[batch]``, summed over an
action's dimensions. ``sample_with`` turns noise drawn elsewhere into a sample, so that the model's own generator
decides the actions and acting needs no TensorFlow. Zero noise gives the mode.

What updates need is in closed form, which the tests compare with ``as_tfp()``: loading TensorFlow Probability's
distributions would add over a second to every start, and their graphs take longer to compile.
"""

import functools
import math
from typing import Any, Optional

import numpy as np
from gymnasium import spaces

from baselines_tf2.common.spaces import to_gymnasium
from baselines_tf2.common.tf_layers import linear
from baselines_tf2.engine.backend import tf, tfp

_LOG_NORMALIZER = 0.5 * math.log(2 * math.pi)


class ProbabilityDistribution:
    """A batch of distributions over actions."""

    def as_tfp(self) -> Any:
        """The same distribution as a TensorFlow Probability object."""
        raise NotImplementedError

    def flatparam(self) -> tf.Tensor:
        """All parameters in one ``[batch, n]`` tensor."""
        raise NotImplementedError

    def with_flatparam(self, flat: tf.Tensor) -> "ProbabilityDistribution":
        """A distribution of this kind with other parameters."""
        return type(self)(flat)  # pytype: disable=wrong-arg-count

    def probabilities(self) -> list[tf.Tensor]:
        """The parameters as ``action_probability`` reports them."""
        raise NotImplementedError

    def mode(self) -> tf.Tensor:
        """The most likely action."""
        raise NotImplementedError

    def sample(self) -> tf.Tensor:
        """An action drawn with TensorFlow's global generator."""
        return self.as_tfp().sample()

    def sample_with(self, noise: tf.Tensor) -> tf.Tensor:
        """The action that a draw of the type's ``noise`` stands for."""
        raise NotImplementedError

    def neglogp(self, x: tf.Tensor) -> tf.Tensor:
        """Minus the log-probability, or log-density, of the actions ``x``."""
        raise NotImplementedError

    def logp(self, x: tf.Tensor) -> tf.Tensor:
        """The log-probability, or log-density, of the actions ``x``."""
        return -self.neglogp(x)

    def entropy(self) -> tf.Tensor:
        """In nats."""
        raise NotImplementedError

    def kl(self, other: Any) -> tf.Tensor:
        """KL(self || other)."""
        raise NotImplementedError


class CategoricalProbabilityDistribution(ProbabilityDistribution):
    """One of ``n`` choices, as int64."""

    def __init__(self, logits: tf.Tensor) -> None:
        self.logits = logits

    @classmethod
    def fromflat(cls, flat: tf.Tensor) -> "CategoricalProbabilityDistribution":
        return cls(flat)

    def as_tfp(self) -> Any:
        return tfp.distributions.Categorical(logits=self.logits, dtype=tf.int64)

    def flatparam(self) -> tf.Tensor:
        return self.logits

    def probabilities(self) -> list[tf.Tensor]:
        return [tf.nn.softmax(self.logits)]

    def mode(self) -> tf.Tensor:
        return tf.argmax(self.logits, axis=-1)

    def sample_with(self, noise: tf.Tensor) -> tf.Tensor:
        return tf.argmax(self.logits + noise, axis=-1)

    def neglogp(self, x: tf.Tensor) -> tf.Tensor:
        return -tf.reduce_sum(tf.one_hot(tf.cast(x, tf.int32), shape_el(self.logits, -1)) * self._log_probs(), axis=-1)

    def entropy(self) -> tf.Tensor:
        log_probs = self._log_probs()
        return -tf.reduce_sum(tf.exp(log_probs) * log_probs, axis=-1)

    def kl(self, other: Any) -> tf.Tensor:
        log_probs = self._log_probs()
        return tf.reduce_sum(tf.exp(log_probs) * (log_probs - other._log_probs()), axis=-1)

    def _log_probs(self) -> tf.Tensor:
        """The floor keeps a choice that is masked with minus infinity from making NaN."""
        return tf.maximum(tf.nn.log_softmax(self.logits), -1e30)


class MultiCategoricalProbabilityDistribution(ProbabilityDistribution):
    """Independent choices, the i-th among ``nvec[i]``. ``flat`` joins their logits."""

    def __init__(self, nvec: np.ndarray, flat: tf.Tensor) -> None:
        self._sizes = [int(n) for n in nvec]
        self.flat = flat
        self.categoricals = [CategoricalProbabilityDistribution(x) for x in tf.split(flat, self._sizes, axis=-1)]

    @classmethod
    def fromflat(cls, flat: tf.Tensor) -> "MultiCategoricalProbabilityDistribution":
        raise NotImplementedError("The logits alone do not say where each choice ends: pass nvec to the constructor.")

    def with_flatparam(self, flat: tf.Tensor) -> "MultiCategoricalProbabilityDistribution":
        return type(self)(np.array(self._sizes), flat)

    def flatparam(self) -> tf.Tensor:
        return self.flat

    def probabilities(self) -> list[tf.Tensor]:
        return [tf.nn.softmax(part.logits) for part in self.categoricals]

    def mode(self) -> tf.Tensor:
        return tf.stack([part.mode() for part in self.categoricals], axis=-1)

    def sample(self) -> tf.Tensor:
        return tf.stack([part.sample() for part in self.categoricals], axis=-1)

    def sample_with(self, noise: tf.Tensor) -> tf.Tensor:
        return self.with_flatparam(self.flat + noise).mode()

    def neglogp(self, x: tf.Tensor) -> tf.Tensor:
        return tf.add_n([part.neglogp(x[..., i]) for i, part in enumerate(self.categoricals)])

    def entropy(self) -> tf.Tensor:
        return tf.add_n([part.entropy() for part in self.categoricals])

    def kl(self, other: Any) -> tf.Tensor:
        return tf.add_n([mine.kl(theirs) for mine, theirs in zip(self.categoricals, other.categoricals, strict=True)])


class DiagGaussianProbabilityDistribution(ProbabilityDistribution):
    """Independent normal variables.

    :param flat: the means followed by the log standard deviations, or the means alone if ``logstd`` is given.
    :param logstd: ``[1, n]`` or ``[batch, n]``.
    """

    def __init__(self, flat: tf.Tensor, logstd: Optional[tf.Tensor] = None) -> None:
        self.mean, self.logstd = tf.split(flat, 2, axis=-1) if logstd is None else (flat, logstd)
        self.std = tf.exp(self.logstd)

    @classmethod
    def fromflat(cls, flat: tf.Tensor) -> "DiagGaussianProbabilityDistribution":
        return cls(flat)

    @functools.cached_property
    def flat(self) -> tf.Tensor:
        return self.flatparam()

    def as_tfp(self) -> Any:
        return tfp.distributions.Independent(tfp.distributions.Normal(self.mean, self.std), 1)

    def flatparam(self) -> tf.Tensor:
        return tf.concat([self.mean, self._logstd_rows()], axis=-1)

    def probabilities(self) -> list[tf.Tensor]:
        return [self.mean, self.std + tf.zeros_like(self.mean)]

    def mode(self) -> tf.Tensor:
        return self.mean

    def sample_with(self, noise: tf.Tensor) -> tf.Tensor:
        return self.mean + self.std * noise

    def neglogp(self, x: tf.Tensor) -> tf.Tensor:
        logstd = self._logstd_rows()
        deviations = (tf.cast(x, tf.float32) - self.mean) * tf.exp(-logstd)
        return tf.reduce_sum(0.5 * tf.square(deviations) + logstd + _LOG_NORMALIZER, axis=-1)

    def entropy(self) -> tf.Tensor:
        return tf.reduce_sum(self._logstd_rows() + (_LOG_NORMALIZER + 0.5), axis=-1)

    def kl(self, other: Any) -> tf.Tensor:
        log_ratio = self.logstd - other.logstd
        shift = tf.square((self.mean - other.mean) / other.std)
        return tf.reduce_sum(0.5 * (shift + tf.math.expm1(2 * log_ratio)) - log_ratio, axis=-1)

    def _logstd_rows(self) -> tf.Tensor:
        """A copy for each row, which lets K-FAC find each row's gradient."""
        return self.logstd + tf.zeros_like(self.mean)


class BernoulliProbabilityDistribution(ProbabilityDistribution):
    """Independent bits, as float32."""

    def __init__(self, logits: tf.Tensor) -> None:
        self.logits = logits

    @classmethod
    def fromflat(cls, flat: tf.Tensor) -> "BernoulliProbabilityDistribution":
        return cls(flat)

    def as_tfp(self) -> Any:
        return tfp.distributions.Independent(tfp.distributions.Bernoulli(logits=self.logits, dtype=tf.float32), 1)

    def flatparam(self) -> tf.Tensor:
        return self.logits

    def probabilities(self) -> list[tf.Tensor]:
        return [tf.sigmoid(self.logits)]

    def mode(self) -> tf.Tensor:
        return tf.cast(self.logits > 0, tf.float32)

    def sample_with(self, noise: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.logits + noise > 0, tf.float32)

    def neglogp(self, x: tf.Tensor) -> tf.Tensor:
        ones = tf.cast(x, tf.float32)
        return tf.reduce_sum(ones * tf.nn.softplus(-self.logits) + (1 - ones) * tf.nn.softplus(self.logits), axis=-1)

    def entropy(self) -> tf.Tensor:
        return self.neglogp(tf.sigmoid(self.logits))

    def kl(self, other: Any) -> tf.Tensor:
        return other.neglogp(tf.sigmoid(self.logits)) - self.entropy()


class ProbabilityDistributionType:
    """The family of distributions that goes with an action space. ``size`` is the width of the policy's head."""

    size: int

    def probability_distribution_class(self) -> type[ProbabilityDistribution]:
        raise NotImplementedError

    def param_shape(self) -> list[int]:
        """The shape of one distribution's flat parameters."""
        return [self.size]

    def sample_shape(self) -> list[int]:
        """The shape of one action."""
        return [self.size]

    def sample_dtype(self) -> tf.DType:
        return tf.float32

    def noise(self, generator: np.random.RandomState, batch_shape: tuple[int, ...]) -> np.ndarray:
        """``[*batch_shape, size]``, for ``sample_with``."""
        raise NotImplementedError

    def proba_distribution_from_flat(self, flat: tf.Tensor) -> ProbabilityDistribution:
        return self.probability_distribution_class()(flat)  # pytype: disable=wrong-arg-count

    def proba_distribution_from_latent(
        self, pi_latent_vector: tf.Tensor, vf_latent_vector: tf.Tensor, init_scale: float = 1.0, init_bias: float = 0.0
    ) -> tuple[ProbabilityDistribution, tf.Tensor, tf.Tensor]:
        """Add the heads of a graph-style policy.

        :return: the distribution, the output of the ``pi`` head, and that of the ``q`` head.
        """
        head = linear(pi_latent_vector, "pi", self.size, init_scale=init_scale, init_bias=init_bias)
        distribution = self._from_graph_head(head)
        return distribution, head, linear(vf_latent_vector, "q", self.size, init_scale=init_scale, init_bias=init_bias)

    def _from_graph_head(self, head: tf.Tensor) -> ProbabilityDistribution:
        return self.proba_distribution_from_flat(head)


class CategoricalProbabilityDistributionType(ProbabilityDistributionType):
    """For ``Discrete(n_cat)``."""

    def __init__(self, n_cat: int) -> None:
        self.size = self.n_cat = int(n_cat)

    def probability_distribution_class(self) -> type[ProbabilityDistribution]:
        return CategoricalProbabilityDistribution

    def sample_shape(self) -> list[int]:
        return []

    def sample_dtype(self) -> tf.DType:
        return tf.int64

    def noise(self, generator: np.random.RandomState, batch_shape: tuple[int, ...]) -> np.ndarray:
        return generator.gumbel(size=(*batch_shape, self.size)).astype(np.float32)


class MultiCategoricalProbabilityDistributionType(CategoricalProbabilityDistributionType):
    """For ``MultiDiscrete(n_vec)``."""

    def __init__(self, n_vec: np.ndarray) -> None:
        self.n_vec = np.asarray(n_vec, np.int32)
        super().__init__(int(self.n_vec.sum()))

    def probability_distribution_class(self) -> type[ProbabilityDistribution]:
        return MultiCategoricalProbabilityDistribution

    def sample_shape(self) -> list[int]:
        return [len(self.n_vec)]

    def proba_distribution_from_flat(self, flat: tf.Tensor) -> ProbabilityDistribution:
        return MultiCategoricalProbabilityDistribution(self.n_vec, flat)


class DiagGaussianProbabilityDistributionType(ProbabilityDistributionType):
    """For a ``Box`` of ``size`` numbers. The log standard deviation is a weight of its own, not a network's output."""

    def __init__(self, size: int) -> None:
        self.size = int(size)

    def probability_distribution_class(self) -> type[ProbabilityDistribution]:
        return DiagGaussianProbabilityDistribution

    def param_shape(self) -> list[int]:
        return [2 * self.size]

    def noise(self, generator: np.random.RandomState, batch_shape: tuple[int, ...]) -> np.ndarray:
        return generator.standard_normal((*batch_shape, self.size)).astype(np.float32)

    def _from_graph_head(self, head: tf.Tensor) -> ProbabilityDistribution:
        logstd = tf.compat.v1.get_variable("pi/logstd", [1, self.size], initializer=tf.zeros_initializer())
        return DiagGaussianProbabilityDistribution(head, tf.convert_to_tensor(logstd))


class BernoulliProbabilityDistributionType(ProbabilityDistributionType):
    """For ``MultiBinary(size)``."""

    def __init__(self, size: int) -> None:
        self.size = int(size)

    def probability_distribution_class(self) -> type[ProbabilityDistribution]:
        return BernoulliProbabilityDistribution

    def noise(self, generator: np.random.RandomState, batch_shape: tuple[int, ...]) -> np.ndarray:
        return generator.logistic(size=(*batch_shape, self.size)).astype(np.float32)


def make_proba_dist_type(ac_space: Any) -> ProbabilityDistributionType:
    """The family of distributions over an action space."""
    space = to_gymnasium(ac_space)
    if isinstance(space, spaces.Discrete):
        return CategoricalProbabilityDistributionType(space.n)
    if not isinstance(space, (spaces.Box, spaces.MultiDiscrete, spaces.MultiBinary)):
        raise NotImplementedError(
            f"Actions must be Box, Discrete, MultiDiscrete or MultiBinary, not {space}. "
            "Wrap the environment so that it takes one of these."
        )
    if len(space.shape) != 1:
        raise ValueError(f"Actions must be vectors, but {space} has shape {space.shape}. Flatten them in a wrapper.")
    if isinstance(space, spaces.MultiDiscrete):
        return MultiCategoricalProbabilityDistributionType(space.nvec)
    family = DiagGaussianProbabilityDistributionType
    return (family if isinstance(space, spaces.Box) else BernoulliProbabilityDistributionType)(space.shape[0])


def shape_el(tensor: tf.Tensor, index: int) -> Any:
    """One dimension of a tensor: a number if it is known, else a scalar tensor."""
    known = tf.compat.dimension_value(tensor.shape[index])
    return tf.shape(tensor)[index] if known is None else known
