"""The same site in another design: a fixed new skin, or changes drawn from a seed."""

from .design import KINDS, Design
from .serving import Redesigned

__all__ = ["KINDS", "Design", "Redesigned"]
