"""``baselines-tf2 evaluate``: play episodes with a saved model, and report their returns."""

import argparse
import contextlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

import numpy as np
from tqdm import tqdm

from baselines_tf2.cli import UserError, arguments
from baselines_tf2.cli.agents import open_agent, settings_for_env
from baselines_tf2.cli.environments import named_modules, scoring_env
from baselines_tf2.cli.own_code import import_modules
from baselines_tf2.envs.spaces import check_spaces
from baselines_tf2.envs.vec_env import VecEnv, VecVideoRecorder
from baselines_tf2.reporting.evaluation import evaluate_policy
from baselines_tf2.storage.paths import writing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    arguments.add_model_argument(parser)
    arguments.add_env_arguments(parser)
    parser.add_argument("-n", "--episodes", type=arguments.count, default=100, metavar="N", help="100 by default")
    actions = parser.add_mutually_exclusive_group()
    actions.add_argument(
        "--deterministic", action="store_const", const=True, help="take the best action; default if off-policy"
    )
    actions.add_argument(
        "--stochastic", dest="deterministic", action="store_const", const=False, help="sample; default if on-policy"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the env and the actions; 0 by default")
    parser.add_argument("--video", type=arguments.path, metavar="FILE.mp4", help="record the first episode")
    parser.add_argument("--json", action="store_true", help="print JSON, with each episode's return and length")
    arguments.add_loading_arguments(parser)


@contextlib.contextmanager
def _recording(env: VecEnv, video: Optional[Path]) -> Iterator[VecEnv]:
    if video is None:
        yield env
        return
    with writing(video) as file, tempfile.TemporaryDirectory() as folder:
        recorder = VecVideoRecorder(env, folder, lambda _step: False, video_length=sys.maxsize)
        try:
            yield recorder
        finally:
            recorder.close_video_recorder()
        with next(Path(folder).iterdir()).open("rb") as recorded:
            shutil.copyfileobj(recorded, file)


def _play(model: Any, env: VecEnv, n_episodes: int, deterministic: bool) -> Any:
    """The returns and the lengths."""
    hidden = sys.stderr is None or not sys.stderr.isatty()
    with tqdm(total=n_episodes, unit="episode", disable=hidden, leave=False) as bar:

        def after_step(step: dict[str, Any], _globals: dict[str, Any]) -> None:
            if step["done"][0]:
                bar.update()
                if isinstance(env, VecVideoRecorder):
                    env.close_video_recorder()

        return evaluate_policy(model, env, n_episodes, deterministic, callback=after_step, return_episode_rewards=True)


def main(options: argparse.Namespace) -> int:
    """Print the mean and the standard deviation of the returns, which are not normalized."""
    if options.video is not None and options.video.suffix.lower() != ".mp4":
        raise UserError(f"--video takes the name of an MP4 file, such as {options.video.with_name('agent.mp4')}")
    if options.video is not None:
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # pygame's search for a display prints an error on a server
    with arguments.user_errors(), contextlib.ExitStack() as cleanup:
        with arguments.user_errors(TypeError):
            import_modules(options.imports)
            agent = open_agent(options.model, options.env, options.statistics)
            settings = settings_for_env(agent, arguments.env_settings(options), options)
            import_modules(named_modules(settings))
            env = cleanup.enter_context(contextlib.closing(scoring_env(settings, agent.normalization)))
            model = agent.load(options.trust_models, seed=options.seed, include_replay=False)
        check_spaces("observation", getattr(model, "model", model).observation_space, env.observation_space)
        check_spaces("action", model.action_space, env.action_space)
        env.seed(options.seed)
        # As the RL Baselines Zoo scored them: off-policy models, which have an explorer, act without it.
        by_default = hasattr(model, "explorer")
        deterministic = by_default if options.deterministic is None else options.deterministic
        with _recording(env, options.video) as recorded:
            returns, lengths = _play(model, recorded, options.episodes, deterministic)
    mean, deviation = float(np.mean(returns)), float(np.std(returns))
    if options.json:
        scores = {"mean_reward": mean, "std_reward": deviation, "rewards": returns, "lengths": lengths}
        print(json.dumps({"env": settings["env"], "deterministic": deterministic, **scores}))
        return 0
    print(f"{settings['algorithm']} on {settings['env']}, {'deterministic' if deterministic else 'sampled'} actions")
    if agent.normalization is not None:
        print(f"Statistics: {agent.statistics or agent.file}")
    print(f"Mean reward: {mean:.2f} +/- {deviation:.2f} over {len(returns)} episodes")
    print(f"Mean length: {np.mean(lengths):.1f}")
    if options.video is not None:
        print(f"Video: {options.video}")
    return 0
