"""Seeding the global generators of `random`, NumPy and PyTorch for one sample."""

import contextlib
import os
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from ..random import Stream, integers

_lock = threading.RLock()
_for_other_threads = random.Random()


def _renew_lock() -> None:
    global _lock  # noqa: PLW0603
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew_lock)


@contextlib.contextmanager
def _random_for_this_thread() -> Iterator[None]:
    """An event loop, such as a Dask worker's, calls `random.random()` on its own thread at any time."""
    owner = threading.get_ident()

    def routed(usual: Callable[..., Any], other: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **options: (usual if threading.get_ident() == owner else other)(*args, **options)

    functions = {name: getattr(random, name) for name in random.__all__ if hasattr(_for_other_threads, name)}
    vars(random).update({name: routed(usual, getattr(_for_other_threads, name)) for name, usual in functions.items()})
    try:
        yield
    finally:
        vars(random).update(functions)


@contextlib.contextmanager
def seeded(seed: int, epoch: int, index: int) -> Iterator[None]:
    """The generators are put back afterwards, since without workers they are the training loop's."""
    seeds = integers(Stream(seed, "dataset", epoch), index, np.empty(4, np.int64), 2**32).tolist()
    with _lock, _random_for_this_thread():
        states = random.getstate(), np.random.get_state(), torch.get_rng_state()  # noqa: NPY002
        random.seed(seeds[0] << 32 | seeds[1])
        np.random.seed(seeds[1:])  # noqa: NPY002
        torch.default_generator.manual_seed(seeds[2] << 32 | seeds[3])
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002
            torch.set_rng_state(states[2])
