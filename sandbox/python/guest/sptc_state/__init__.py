"""The copy of a REPL's state, which serves checkpoints, snapshots and the shadow. records.py describes the format."""

from .copier import Copier
from .functions import keep_generated_sources
from .loader import Loader

__all__ = ["Copier", "Loader", "keep_generated_sources"]
