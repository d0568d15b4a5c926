"""Swing a pendulum up by random search: 2048 perturbed linear policies play at once, and the best one is filmed.

The video needs the `video` extra.
"""

import argparse

import numpy as np

from baselines_tf2.batched import make_batched_env
from baselines_tf2.common.vec_env import VecVideoRecorder


def features(observations):
    """The sine, the speed, and both times the cosine, so that a policy can act differently above and below."""
    cos, rest = observations[:, :1], observations[:, 1:]
    return np.concatenate([rest, cos * rest], axis=1)


def play(env, policies):
    """One episode for each member, under its own row of weights. Those that finish wait, and earn 0."""
    observations, returns, dones = env.reset(), np.zeros(env.num_envs), np.zeros(env.num_envs, bool)
    while not dones.all():
        actions = np.sum(policies * features(observations), axis=1, keepdims=True)
        observations, rewards, dones, _ = env.step(actions)
        returns += rewards
    return returns


def search(n_envs, generations, folder, episodes=4):
    env, random = make_batched_env("Pendulum-v1", n_envs, seed=0, auto_reset=False), np.random.default_rng(0)
    center, spread = np.zeros(4), 5.0
    for generation in range(generations):
        policies = center + spread * random.standard_normal((n_envs, 4))
        scores = np.mean([play(env, policies) for _ in range(episodes)], axis=0)  # One start can be a lucky one.
        print(f"generation {generation}: mean return {scores.mean():.0f}, best {scores.max():.0f}")
        elite = policies[scores >= np.quantile(scores, 0.95)]
        center, spread = elite.mean(axis=0), elite.std(axis=0)

    best = scores.argmax()
    recorder = VecVideoRecorder(env, folder, lambda step: False, name_prefix="best", indices=best)
    print(f"member {best} scores {play(recorder, policies)[best]:.0f} from a new start; its video is in {folder}")
    recorder.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--n-envs", type=int, default=2048)
    parser.add_argument("--generations", type=int, default=8, choices=range(1, 101), metavar="1..100")
    parser.add_argument("--folder", default="videos")
    search(**vars(parser.parse_args()))
