"""Which samples the rows of a batch are."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch.distributed as dist

from .._arrays import Array, integers_of
from ._policy import current


@dataclass
class NamedRows:
    ids: Array
    global_count: int
    epoch: int
    seed: int
    axis: int
    #: Random operations so far.
    draws: int = 0

    @property
    def is_split(self) -> bool:
        """Whether the step has other samples too."""
        return self.global_count != len(self.ids)

    def axis_in(self, shape: Sequence[int]) -> int | None:
        """The axis that has a row for each sample. It is not searched for by its size, which another may share."""
        if self.axis == 0 and len(shape) > 2 and shape[0] == 1 and shape[1] == len(self.ids) != 1:
            # The state of a recurrent layer.
            return 1
        axis = self.axis if len(shape) > 2 else 0
        return axis if axis < len(shape) and shape[axis] == len(self.ids) else None


def rows() -> NamedRows | None:
    """`batch` has a meaning inside `invariant()` alone."""
    named: NamedRows | None = None if current.block is None else current.rows
    return named


@contextlib.contextmanager
def batch(ids: Array, global_count: int, epoch: int, *, seed: int = 0, axis: int = 0) -> Iterator[None]:
    """Names the rows of one forward pass, on this thread.

    `ids` are the samples' ids, and `global_count` is the number of samples in all the micro-batches of all the ranks. A
    mean loss divides by it. Dropout is keyed by `seed`, `epoch`, the sample's id and the layer's place in the forward
    pass. `axis` is 1 if tensors of three axes or more are time-major.
    """
    ids = integers_of("ids", ids)
    if ids.ndim != 1:
        raise ValueError(f"ids has the shape {ids.shape}, but needs 1 axis")
    if global_count < max(len(ids), 1):
        raise ValueError(f"global_count is {global_count}, but must be positive, and count these {len(ids)} samples")
    if axis not in (0, 1):
        raise ValueError(f"axis is {axis}, but must be 0 or 1")
    outer, current.rows = current.rows, NamedRows(ids, int(global_count), int(epoch), int(seed), axis)
    try:
        yield
    finally:
        current.rows = outer


def rank_and_ranks() -> tuple[int, int]:
    return (dist.get_rank(), dist.get_world_size()) if dist.is_available() and dist.is_initialized() else (0, 1)


def named_rows(needed_by: str) -> NamedRows | None:
    """None if the rows are not named, which one process can do without."""
    if current.block is not None and current.rows is None and rank_and_ranks()[1] > 1:
        raise RuntimeError(
            f"with several ranks, {needed_by} needs `with samebits.torch.batch(ids, global_count, epoch):`"
        )
    return rows()
