"""Imitation: GAIL, and recordings of an expert."""

from baselines_tf2._lazy import lazy_attributes

_HOMES = {
    "GAIL": "baselines_tf2.gail.model",
    "DataLoader": "baselines_tf2.gail.dataset.dataset",
    "ExpertDataset": "baselines_tf2.gail.dataset.dataset",
    "generate_expert_traj": "baselines_tf2.gail.dataset.record_expert",
}
__all__ = list(_HOMES)
__getattr__ = lazy_attributes(__name__, _HOMES)
