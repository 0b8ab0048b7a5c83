"""Runs an existing PyTorch model on samebits' kernels, and trains it to the same weights on any number of ranks."""

# First, since under `python -m samebits` this import comes back to call enable().
import torch as _  # noqa: F401

from . import optim
from ._batch import batch
from ._check import Difference, check
from ._data import LoadedShard, Sampler, SeededDataset, Shard
from ._distributed import all_reduce_hook
from ._errors import PatternWarning, UnsupportedError, UnsupportedWarning
from ._frozen import freeze
from ._initialize import initialize
from ._mode import invariant
from ._once import once
from ._parameter_gradients import accumulator_bytes
from ._process import disable, enable
from ._step_digests import StepDifference, StepLog, first_difference

__all__ = [
    "Difference",
    "LoadedShard",
    "PatternWarning",
    "Sampler",
    "SeededDataset",
    "Shard",
    "StepDifference",
    "StepLog",
    "UnsupportedError",
    "UnsupportedWarning",
    "accumulator_bytes",
    "all_reduce_hook",
    "batch",
    "check",
    "disable",
    "enable",
    "first_difference",
    "freeze",
    "initialize",
    "invariant",
    "once",
    "optim",
]
