"""Runs an existing PyTorch model on samebits' kernels, and trains it to the same weights on any number of ranks."""

from . import optim
from ._batch import batch
from ._check import Difference, check
from ._data import LoadedShard, Sampler, SeededDataset, Shard
from ._distributed import all_reduce_hook
from ._errors import UnsupportedError, UnsupportedWarning
from ._frozen import freeze
from ._initialize import initialize
from ._mode import invariant

__all__ = [
    "Difference",
    "LoadedShard",
    "Sampler",
    "SeededDataset",
    "Shard",
    "UnsupportedError",
    "UnsupportedWarning",
    "all_reduce_hook",
    "batch",
    "check",
    "freeze",
    "initialize",
    "invariant",
    "optim",
]
