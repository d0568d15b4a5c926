"""gym's ready-made wrappers."""

from baselines_tf2.migration.gym._likeness import add_submodules
from baselines_tf2.migration.gym.wrappers.episodes import Monitor, RecordEpisodeStatistics, TimeLimit, VideoRecorder
from baselines_tf2.migration.gym.wrappers.transforms import (
    AtariPreprocessing,
    ClipAction,
    FilterObservation,
    FlattenDictWrapper,
    FlattenObservation,
    FrameStack,
    GrayScaleObservation,
    RescaleAction,
    ResizeObservation,
    TransformObservation,
    TransformReward,
)

__all__ = ["Monitor", "RecordEpisodeStatistics", "TimeLimit", "VideoRecorder", "AtariPreprocessing", "ClipAction"]
__all__ += ["FilterObservation", "FlattenDictWrapper", "FlattenObservation", "FrameStack", "GrayScaleObservation"]
__all__ += ["RescaleAction", "ResizeObservation", "TransformObservation", "TransformReward"]

add_submodules(__name__, "atari_preprocessing", "clip_action", "filter_observation", "flatten_observation")
add_submodules(__name__, "frame_stack", "gray_scale_observation", "monitor", "record_episode_statistics")
add_submodules(__name__, "rescale_action", "resize_observation", "time_limit", "transform_observation")
add_submodules(__name__, "transform_reward", "monitoring", "video_recorder", "monitoring.video_recorder")
