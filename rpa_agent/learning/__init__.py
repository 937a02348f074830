"""The improved DDQN, its rivals and the exact referee. torch loads only once training starts."""

from rpa_agent.learning.settings import ALGORITHMS, Settings
from rpa_agent.learning.train import Learned, NoPathError, learn_path

__all__ = ["ALGORITHMS", "Learned", "NoPathError", "Settings", "learn_path"]
