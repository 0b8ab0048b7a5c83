"""Which samples the rows of a batch are."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch.distributed as dist

from .._arrays import Array, integer_of, integers_of
from ._policy import current


@dataclass
class NamedRows:
    ids: Array
    global_count: int
    epoch: int
    seed: int
    axis: int
    #: The targets of the global batch that count: a number, or one for each class.
    tokens: Array = None
    #: For each kind of row that is not a sample, such as nodes or edges: the place in `ids` of each row's sample.
    owners: Sequence[Array] = ()
    #: Of the ordered sums, or None if all are exact.
    group: int | None = None
    first_sample: int = 0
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

    def of_one_sample(self) -> "NamedRows":
        return replace(
            self, ids=self.ids[:1], global_count=self.global_count if self.is_split else 1, owners=(), group=None
        )


def rows() -> NamedRows | None:
    """`batch` has a meaning inside `invariant()` alone."""
    named: NamedRows | None = None if current.block is None else current.rows
    return named


def _checked_tokens(tokens: Array) -> Array:
    counts = integers_of("tokens", tokens).reshape(np.shape(tokens))
    if counts.ndim > 1 or (counts < 0).any():
        raise ValueError("tokens must be a count, or a vector with a count for each class, and none may be negative")
    return counts


def _checked_owners(given: Array, samples: int) -> list[Array]:
    are_several = isinstance(given, Sequence) and len(given) > 0 and np.ndim(given[0]) > 0
    owners = [integers_of("rows", each) for each in (given if are_several else [given])]
    for each in owners:
        if each.ndim != 1:
            raise ValueError(f"rows has the shape {each.shape}, but needs 1 axis")
        if len(wrong := each[(each < 0) | (each >= samples)]) > 0:
            raise ValueError(f"rows holds {wrong[0]}, but must hold places in ids, from 0 to {samples - 1}")
    return owners


def _check_order(named: NamedRows, group: int) -> None:
    first, count = named.first_sample, len(named.ids)
    if group < 1:
        raise ValueError(f"group is {group}, but must be positive")
    if named.owners:
        raise ValueError("ordered sums need the same number of rows for each sample, so give either rows or group")
    if not 0 <= first <= named.global_count - count:
        raise ValueError(f"first_sample is {first}, but must be from 0 to {named.global_count - count}")
    if count > 0 and (first % group != 0 or (count % group != 0 and first + count != named.global_count)):
        raise ValueError(
            f"these samples are {first} to {first + count - 1} of {named.global_count}, but ordered sums can split a "
            f"batch only at multiples of their group of {group}; without group they are exact, and allow any split"
        )


@contextlib.contextmanager
def batch(
    ids: Array,
    global_count: int,
    epoch: int,
    *,
    seed: int = 0,
    axis: int = 0,
    tokens: Array = None,
    rows: Array = None,
    group: int | None = None,
    first_sample: int = 0,
) -> Iterator[None]:
    """Names the rows of one forward pass, on this thread.

    `ids` are the samples' ids, and `global_count` is the number of samples in all the micro-batches of all the ranks. A
    mean loss divides by it. Dropout is keyed by `seed`, `epoch`, the sample's id and the layer's place in the forward
    pass. `axis` is 1 if tensors of three axes or more are time-major.

    `tokens` is the number of targets in the global batch that are not ignored, or for class weights their number in
    each class. A mean loss over classes then divides by that. `rows` is for graphs: it gives each node the place in
    `ids` of its sample, or is a list of such vectors, for nodes and edges. With `group`, the large weights' gradients
    are ordered sums, and `first_sample` is the place of these samples in the global batch.
    """
    ids = integers_of("ids", ids)
    if ids.ndim != 1:
        raise ValueError(f"ids has the shape {ids.shape}, but needs 1 axis")
    if global_count < max(len(ids), 1):
        raise ValueError(f"global_count is {global_count}, but must be positive, and count these {len(ids)} samples")
    if axis not in (0, 1):
        raise ValueError(f"axis is {axis}, but must be 0 or 1")
    named = NamedRows(ids, int(global_count), int(epoch), int(seed), axis)
    if tokens is not None:
        named.tokens = _checked_tokens(tokens)
    if rows is not None:
        named.owners = _checked_owners(rows, len(ids))
    if group is not None:
        named.group, named.first_sample = integer_of("group", group), integer_of("first_sample", first_sample)
        _check_order(named, named.group)
    outer, current.rows = current.rows, named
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
