from baselines_tf2.gail.dataset.dataset import DataLoader as DataLoader
from baselines_tf2.gail.dataset.dataset import ExpertDataset as ExpertDataset
from baselines_tf2.gail.dataset.record_expert import generate_expert_traj as generate_expert_traj
from baselines_tf2.gail.model import GAIL as GAIL
