"""The improved DDQN, its rivals and the exact referee. torch loads only once training starts."""

from rpa_agent.learning.settings import ALGORITHMS, Settings, settings_for
from rpa_agent.learning.site_policy import SitePolicy, learn_site_policy
from rpa_agent.learning.train import Learned, NoPathError, learn_path

__all__ = [
    "ALGORITHMS",
    "Learned",
    "NoPathError",
    "Settings",
    "SitePolicy",
    "learn_path",
    "learn_site_policy",
    "settings_for",
]
