"""The benchmark's workloads, in Stable Baselines 2 terms, and the environment they all run on."""

import numpy as np

try:
    import gymnasium as gym
except ImportError:
    import gym

MUJOCO_PPO = dict(n_steps=2048, nminibatches=32, noptepochs=10)
WIDE_PPO = dict(net_arch=[dict(pi=[256, 256], vf=[256, 256])])
WIDE_OFF_POLICY = dict(batch_size=256, policy_kwargs=dict(layers=[256, 256]))
PLAIN_DQN = dict(learning_starts=32, train_freq=4, buffer_size=2000, double_q=False, policy_kwargs=dict(dueling=False))
MASKS = np.array([[True, True], [True, False], [False, True]])

# name: (algorithm, policy, task, number of envs, timed steps, constructor arguments)
WORKLOADS = {
    "ppo2": ("PPO2", "MlpPolicy", "discrete", 1, 12800, {}),
    "ppo2-8env": ("PPO2", "MlpPolicy", "discrete", 8, 40960, {}),
    "ppo2-dict": ("PPO2", "MultiInputPolicy", "dict", 8, 40960, {}),
    "ppo2-masks": ("PPO2", "MlpPolicy", "discrete", 8, 40960, dict(mask_actions=True)),
    "ppo2-box": ("PPO2", "MlpPolicy", "box", 1, 10240, MUJOCO_PPO),
    "ppo2-lstm": ("PPO2", "MlpLstmPolicy", "discrete", 8, 4096, {}),
    "ppo2-cnn": ("PPO2", "CnnPolicy", "image", 8, 2048, {}),
    "a2c": ("A2C", "MlpPolicy", "discrete", 8, 40000, {}),
    "acer": ("ACER", "MlpPolicy", "discrete", 4, 16000, dict(replay_start=100)),
    "acktr": ("ACKTR", "MlpPolicy", "discrete", 8, 24000, {}),
    "trpo": ("TRPO", "MlpPolicy", "box", 1, 10240, {}),
    "dqn": ("DQN", "MlpPolicy", "discrete", 1, 3000, dict(learning_starts=32)),
    "sac": ("SAC", "MlpPolicy", "box", 1, 2000, {}),
    "td3": ("TD3", "MlpPolicy", "box", 1, 2000, {}),
    "ppo2-wide": ("PPO2", "MlpPolicy", "box", 16, 32768, dict(n_steps=256, nminibatches=8, policy_kwargs=WIDE_PPO)),
    "sac-wide": ("SAC", "MlpPolicy", "box", 1, 1200, WIDE_OFF_POLICY),
    "td3-wide": ("TD3", "MlpPolicy", "box", 1, 1200, WIDE_OFF_POLICY),
    "dqn-cnn": ("DQN", "CnnPolicy", "image", 1, 800, PLAIN_DQN),
}


class Drift(gym.Env):
    """A cheap environment whose code is the same under gym 0.17 and gymnasium."""

    HORIZON = 200
    STEP_API = 5 if gym.__name__ == "gymnasium" else 4

    def __init__(self, task):
        rng = np.random.RandomState(0)
        if task == "image":
            self.observation_space = gym.spaces.Box(0, 255, (84, 84, 4), np.uint8)
            self.frames = rng.randint(256, size=(16, 84, 84, 4)).astype(np.uint8)
        else:
            size = 17 if task == "box" else 4
            self.observation_space = gym.spaces.Box(-10, 10, (size,), np.float32)
            self.frames = rng.uniform(-1, 1, (16, size)).astype(np.float32)
        box = gym.spaces.Box(-1, 1, (6,), np.float32)
        self.action_space = box if task == "box" else gym.spaces.Discrete(2)
        self.t = 0

    def reset(self, seed=None, options=None):
        self.t = 0
        obs = self.frames[0].copy()
        return (obs, {}) if self.STEP_API == 5 else obs

    def step(self, action):
        reward = float(np.sum(action) * self.frames[self.t % 16].flat[0]) * 0.004
        self.t += 1
        obs, done = self.frames[self.t % 16].copy(), self.t >= self.HORIZON
        return (obs, reward, done, False, {}) if self.STEP_API == 5 else (obs, reward, done, {})

    def action_masks(self):
        return MASKS[self.t % 3]


class DictDrift(Drift):
    """The same numbers in two parts."""

    def __init__(self):
        super().__init__("discrete")
        half = gym.spaces.Box(-10, 10, (2,), np.float32)
        self.observation_space = gym.spaces.Dict(position=half, speed=half)

    def reset(self, seed=None, options=None):
        obs, info = super().reset()
        return {"position": obs[:2], "speed": obs[2:]}, info

    def step(self, action):
        obs, reward, done, truncated, info = super().step(action)
        return {"position": obs[:2], "speed": obs[2:]}, reward, done, truncated, info


def make_env(task):
    return DictDrift() if task == "dict" else Drift(task)
