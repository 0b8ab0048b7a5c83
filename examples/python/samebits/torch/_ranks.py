"""Exchanges between the ranks of DistributedDataParallel.

Each starts with a message of one size, so that ranks which have failed or gone different ways all raise, and none
waits.
"""

import contextlib
import enum
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, TypeAlias

import torch
import torch.distributed as dist
from torch import Tensor

from .._core import Accumulator
from ._errors import UnsupportedError

Group: TypeAlias = "dist.ProcessGroup | None"

#: The digits of more would not add up in 64 bits.
_MOST_RANKS = 4096


class Topic(enum.Enum):
    """What an exchange is for, and what it means if the ranks differ in its fact."""

    BUCKET = "the parameters that they merge, or the terms of samebits.torch.once, which every rank must have"
    SUMS = "the size of the sums that they merge"
    ORDERED = "which weights have ordered sums, or on their group"
    SHARED_TENSOR = (
        "a computed tensor that all samples share. It must not depend on the samples or on their padding: "
        "pad to one length, or slice it after you have computed it"
    )
    BATCH_NORM = "the channels of a batch norm"


class _SharedMemoryError(MemoryError):
    """Every rank has it already."""


class _State:
    #: Whether the latest forward pass of each module is to be merged.
    modules: ClassVar[weakref.WeakKeyDictionary[Any, bool]] = weakref.WeakKeyDictionary()
    #: Of this rank, until the others have been told.
    failure: str | None = None


def note_forward_pass(module: Any) -> None:
    _State.modules[module] = module.require_backward_grad_sync


def module_of(leaves: Iterable[Tensor]) -> tuple[Any, bool]:
    """The module that holds one of them, or None, and whether this backward pass merges its gradients."""
    wanted = set(map(id, leaves))
    for module, merges in _State.modules.items():
        if not wanted.isdisjoint(map(id, module.parameters())):
            return module, merges
    return None, False


def has_module() -> bool:
    return len(_State.modules) > 0


def has_failed() -> bool:
    return _State.failure is not None


@contextlib.contextmanager
def noting_failure() -> Iterator[None]:
    """A lack of memory ends the block, and is raised on every rank at the next `agree`."""
    try:
        yield
    except _SharedMemoryError:
        raise
    except (MemoryError, RuntimeError) as error:
        # PyTorch's allocator has no type of its own for it.
        if isinstance(error, RuntimeError) and "DefaultCPUAllocator" not in str(error):
            raise
        _State.failure = _State.failure or str(error) or "there is not enough memory"


def deferring_failure() -> contextlib.AbstractContextManager[None]:
    """The same for work that has an exchange ahead of it only if it is for DistributedDataParallel."""
    return noting_failure() if has_module() else contextlib.nullcontext()


def agree(group: Group, topic: Topic, fact: int, *numbers: int) -> list[list[int]]:
    """Returns the numbers of each rank, which are at most three."""
    ranks = dist.get_world_size(group)
    if ranks > _MOST_RANKS:
        raise UnsupportedError(f"samebits merges the exact sums of at most {_MOST_RANKS} ranks, and there are {ranks}")
    failure, _State.failure = _State.failure, None
    table = torch.zeros(ranks, 6, dtype=torch.int64, device="cpu")
    own = [failure is not None, list(Topic).index(topic), fact % 2**63, *numbers]
    table[dist.get_rank(group), : len(own)] = torch.tensor(own, device="cpu")
    dist.all_reduce(table, group=group)
    failed, topics, facts = table.T[:3].tolist()
    if any(failed):
        messages = [failure]
        dist.broadcast_object_list(messages, group=group, group_src=failed.index(1))
        raise _SharedMemoryError(f"rank {failed.index(1)}: {messages[0]}")
    if len(set(topics)) > 1:
        raise UnsupportedError(
            "samebits: the ranks have not run the same batch norms and shared tensors. Every rank must run the whole "
            "model in the pass that merges, even if it has no samples"
        )
    if len(set(facts)) > 1:
        raise UnsupportedError(f"samebits: the ranks disagree on {topic.value}")
    return table[:, 3 : len(own)].tolist()


def merge_exact(group: Group, accumulators: Sequence[Accumulator]) -> None:
    """Each becomes the merger of all the ranks'. Only the limbs that some rank uses are sent."""
    own: list[bytes] = []
    with noting_failure():
        own = [each.used_windows() for each in accumulators]
    lengths = [len(each) for each in own]
    agree(group, Topic.SUMS, sum(lengths))
    if sum(lengths) == 0:
        return
    united = torch.frombuffer(bytearray().join(own), dtype=torch.uint8)
    dist.all_reduce(united, dist.ReduceOp.MAX, group)
    windows = [each.numpy().tobytes() for each in united.split(lengths)]
    sizes = [each.size_of_windows(used) for each, used in zip(accumulators, windows, strict=True)]
    with noting_failure():
        digits = torch.empty(sum(sizes), dtype=torch.int64, device="cpu")
        for each, used, part in zip(accumulators, windows, digits.split(sizes), strict=True):
            each.copy_windows(used, part)
    agree(group, Topic.SUMS, sum(sizes))
    dist.all_reduce(digits, group=group)
    for each, used, part in zip(accumulators, windows, digits.split(sizes), strict=True):
        each.set_windows(used, part)


def merge_ordered(group: Group, own: Accumulator, total: Accumulator, like: Tensor) -> None:
    """`total` is empty, and gets the parts of all the ranks. `like` has their size and dtype."""
    parts = own.parts()
    with noting_failure():
        values = like.new_empty(like.numel())
    counts = [count for (count,) in agree(group, Topic.ORDERED, like.numel(), len(parts))]
    for rank, count in enumerate(counts):
        is_sender = rank == dist.get_rank(group)
        places = torch.tensor(parts if is_sender else [(0, 0)] * count, dtype=torch.int64, device="cpu")
        if count > 0:
            dist.broadcast(places, group=group, group_src=rank)
        for first, end in places.tolist():
            if is_sender:
                own.copy_part(first, end, values)
            dist.broadcast(values, group=group, group_src=rank)
            with noting_failure():
                total.add_part(first, end, values)
