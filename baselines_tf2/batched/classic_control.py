"""Gymnasium's classic control tasks as TensorFlow functions, in float32.

Spaces, time limits and pictures come from gymnasium itself. A state is a tuple of ``[envs]`` coordinates.
"""

import math
from typing import Any, ClassVar

import gymnasium
import numpy as np

from baselines_tf2._extras import require
from baselines_tf2.batched.tensor_env import TensorEnv
from baselines_tf2.engine.backend import tf

State = tuple[tf.Tensor, ...]


class ClassicControl(TensorEnv):
    """A task whose coordinates start uniformly between ``START``'s two rows."""

    ID: ClassVar[str]
    START: ClassVar[tuple[tuple[float, ...], tuple[float, ...]]]

    def __init__(self) -> None:
        self._original: Any = gymnasium.make(self.ID, render_mode="rgb_array").unwrapped
        self.observation_space, self.action_space = self._original.observation_space, self._original.action_space
        self.max_episode_steps, self.metadata = gymnasium.spec(self.ID).max_episode_steps, self._original.metadata

    def reset(self, seed: tf.Tensor, n_envs: int) -> State:
        low, high = np.float32(self.START)[..., None]
        return tuple(tf.unstack(low + (high - low) * _uniform(seed, len(low), n_envs)))

    def observe(self, state: State) -> tf.Tensor:
        return tf.stack(state, axis=1)

    def render(self, state: Any) -> np.ndarray:
        require("pygame", "pygame-ce", f"Drawing {self.ID}")
        self._original.state = np.float64(state)
        return np.ascontiguousarray(self._original.render())


class CartPole(ClassicControl):
    """A pole on a cart (Barto, Sutton and Anderson 1983): position, speed, angle and angular speed."""

    ID = "CartPole-v1"
    START = (-0.05,) * 4, (0.05,) * 4
    gravity, masscart, masspole, force_mag, tau = 9.8, 1.0, 0.1, 10.0, 0.02
    length = 0.5  # from the pivot to the pole's middle
    x_threshold, theta_threshold_radians = 2.4, math.radians(12)

    def step(self, state: State, actions: tf.Tensor, seed: tf.Tensor) -> tuple[State, Any, Any]:
        _, speed, angle, spin = state
        sin, cos, mass = tf.sin(angle), tf.cos(angle), self.masscart + self.masspole
        share = self.masspole / mass
        push = tf.cast(2 * actions - 1, tf.float32) * (self.force_mag / mass) + share * self.length * spin * spin * sin
        spin_rate = (self.gravity * sin - push * cos) / (self.length * (4 / 3 - share * cos * cos))
        rates = speed, push - share * self.length * spin_rate * cos, spin, spin_rate
        state = _moved(state, rates, self.tau)
        return state, 1.0, (tf.abs(state[0]) > self.x_threshold) | (tf.abs(state[2]) > self.theta_threshold_radians)


class Pendulum(ClassicControl):
    """A rod to be swung upright: the angle from the top, the angular speed, and the last torque, for the picture."""

    ID = "Pendulum-v1"
    START = (-math.pi, -1.0, 0.0), (math.pi, 1.0, 0.0)
    max_speed, max_torque, dt = 8.0, 2.0, 0.05

    def __init__(self, g: float = 10.0) -> None:
        super().__init__()
        self.g = g

    def step(self, state: State, actions: tf.Tensor, seed: tf.Tensor) -> tuple[State, Any, Any]:
        angle, spin, _ = state
        torque = _within(actions[:, 0], self.max_torque)
        cost = angle * angle + 0.1 * spin * spin + 0.001 * torque * torque
        # The rod has unit mass and length, so its moment of inertia is 1/3.
        spin = _within(spin + 3 * self.dt * (self.g / 2 * tf.sin(angle) + torque), self.max_speed)
        return (_wrapped(angle + self.dt * spin), spin, torque), -cost, False

    def observe(self, state: State) -> tf.Tensor:
        return tf.stack([tf.cos(state[0]), tf.sin(state[0]), state[1]], axis=1)

    def render(self, state: Any) -> np.ndarray:
        self._original.last_u = float(state[2]) or None
        return super().render(state[:2])


class Acrobot(ClassicControl):
    """Two hanging links with a motor between them (Sutton 1996): two angles and their speeds."""

    ID = "Acrobot-v1"
    START = (-0.1,) * 4, (0.1,) * 4
    gravity, dt = 9.8, 0.2

    def step(self, state: State, actions: tf.Tensor, seed: tf.Tensor) -> tuple[State, Any, Any]:
        torque = tf.cast(actions - 1, tf.float32)
        slopes = [self._rates(state, torque)]
        for part in (0.5, 0.5, 1.0):  # the classical Runge-Kutta method
            slopes.append(self._rates(_moved(state, slopes[-1], part * self.dt), torque))
        rates = tuple((a + 2 * (b + c) + d) / 6 for a, b, c, d in zip(*slopes, strict=True))
        shoulder, elbow, shoulder_spin, elbow_spin = _moved(state, rates, self.dt)
        raised = tf.cos(shoulder) + tf.cos(shoulder + elbow) < -1
        spins = _within(shoulder_spin, 4 * math.pi), _within(elbow_spin, 9 * math.pi)
        return (_wrapped(shoulder), _wrapped(elbow), *spins), tf.cast(raised, tf.float32) - 1, raised

    def _rates(self, state: State, torque: tf.Tensor) -> State:
        """Solve ``inertia @ accelerations = forces``. Each link has mass, length and moment of inertia 1."""
        shoulder, elbow, shoulder_spin, elbow_spin = state
        bend, swing = tf.cos(elbow), tf.sin(elbow) / 2
        whole, coupling, outer = 3.5 + bend, 1.25 + bend / 2, 1.25
        outer_weight = self.gravity / 2 * tf.sin(shoulder + elbow)
        weight = 1.5 * self.gravity * tf.sin(shoulder) + outer_weight
        on_shoulder = swing * elbow_spin * (elbow_spin + 2 * shoulder_spin) - weight
        on_elbow = torque - swing * shoulder_spin * shoulder_spin - outer_weight
        determinant = whole * outer - coupling * coupling
        shoulder_rate = (outer * on_shoulder - coupling * on_elbow) / determinant
        return shoulder_spin, elbow_spin, shoulder_rate, (whole * on_elbow - coupling * on_shoulder) / determinant

    def observe(self, state: State) -> tf.Tensor:
        return tf.stack([*(part(angle) for angle in state[:2] for part in (tf.cos, tf.sin)), *state[2:]], axis=1)


class MountainCar(ClassicControl):
    """A car too weak to drive straight up its hill (Moore 1990): position and speed."""

    ID = "MountainCar-v0"
    START = (-0.6, 0.0), (-0.4, 0.0)
    force, gravity, max_speed = 0.001, 0.0025, 0.07
    min_position, max_position, goal_position = -1.2, 0.6, 0.5

    def __init__(self, goal_velocity: float = 0.0) -> None:
        super().__init__()
        self.goal_velocity = goal_velocity

    def step(self, state: State, actions: tf.Tensor, seed: tf.Tensor) -> tuple[State, Any, Any]:
        state, arrived = self._drive(state, tf.cast(actions - 1, tf.float32))
        return state, -1.0, arrived

    def _drive(self, state: State, throttle: tf.Tensor) -> tuple[State, tf.Tensor]:
        place, speed = state
        speed = _within(speed + self.force * throttle - self.gravity * tf.cos(3 * place), self.max_speed)
        place = tf.clip_by_value(place + speed, self.min_position, self.max_position)
        speed = tf.where(place <= self.min_position, tf.maximum(speed, 0.0), speed)  # the wall stops it dead
        return (place, speed), (place >= self.goal_position) & (speed >= self.goal_velocity)


class MountainCarContinuous(MountainCar):
    """The same car with a throttle, which costs reward."""

    ID = "MountainCarContinuous-v0"
    force, goal_position = 0.0015, 0.45

    def step(self, state: State, actions: tf.Tensor, seed: tf.Tensor) -> tuple[State, Any, Any]:
        state, arrived = self._drive(state, _within(actions[:, 0], 1.0))
        return state, 100 * tf.cast(arrived, tf.float32) - 0.1 * tf.square(actions[:, 0]), arrived


TASKS = {task.ID: task for task in (CartPole, Pendulum, Acrobot, MountainCar, MountainCarContinuous)}


def _uniform(seed: tf.Tensor, rows: int, columns: int) -> tf.Tensor:
    """Numbers in [0, 1): each one's position, mixed with both halves of the seed by MurmurHash3's finalizer.

    TensorFlow's own generator would nearly double the time that XLA takes to compile a rollout.
    """
    bits = tf.cast(tf.reshape(tf.range(rows * columns), [rows, columns]), tf.uint32)
    for half in tf.unstack(tf.cast(seed, tf.uint32)):
        bits += half
        for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
            bits = tf.bitwise.bitwise_xor(bits, tf.bitwise.right_shift(bits, shift)) * factor
    return tf.cast(tf.bitwise.right_shift(bits, 8), tf.float32) / 2**24


def _moved(state: State, rates: State, seconds: float) -> State:
    return tuple(value + seconds * rate for value, rate in zip(state, rates, strict=True))


def _within(values: tf.Tensor, limit: float) -> tf.Tensor:
    return tf.clip_by_value(values, -limit, limit)


def _wrapped(angles: tf.Tensor) -> tf.Tensor:
    """The same angles, between -pi and pi."""
    return angles - math.tau * tf.floor(angles / math.tau + 0.5)
