"""Loading data so that neither the ranks nor the loader's workers reach a result."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils import data

from ..random import Stream, permutation, shard_of
from ._batch import rank_and_ranks
from ._mode import invariant
from ._private import tree_map
from ._seeding import seeded


class Shard(NamedTuple):
    """One rank's part of a global batch, as `batch` takes it. It may have no ids."""

    ids: Sequence[int]
    global_count: int
    epoch: int


class LoadedShard(NamedTuple):
    """A shard with its samples, collated."""

    ids: Tensor
    global_count: int
    epoch: int
    data: Any


class Sampler(data.Sampler[Shard]):
    """Fixes each global batch of an epoch, and yields this rank's part of it. It never pads or repeats.

    Every rank gets as many shards, so one may be empty. Use it as
    `DataLoader(SeededDataset(dataset, seed), sampler=sampler, batch_size=None)`, and call `set_epoch`.
    For ordered sums, it splits a batch at multiples of `group`.
    """

    #: For a sampler that release 0.2 has pickled.
    group = 1

    def __init__(
        self,
        size: int,
        global_batch: int,
        seed: int,
        *,
        shuffle: bool = True,
        rank: int | None = None,
        ranks: int | None = None,
        group: int = 1,
    ) -> None:
        if group < 1:
            raise ValueError(f"group is {group}, but must be positive")
        if size < 0 or global_batch < 1:
            raise ValueError(f"size is {size} and global_batch is {global_batch}, but they must be from 0 and from 1")
        if (rank is None) != (ranks is None):
            raise ValueError("give both rank and ranks, or neither")
        self.size, self.global_batch, self.seed, self.shuffle = size, global_batch, seed, shuffle
        self.rank, self.ranks = rank_and_ranks() if rank is None or ranks is None else (rank, ranks)
        self.group = group
        self.epoch = 0
        self.first_batch = 0

    def set_epoch(self, epoch: int, first_batch: int = 0) -> None:
        """`first_batch` is for going on from a checkpoint."""
        self.epoch, self.first_batch = epoch, first_batch

    def places(self, global_count: int) -> range:
        """Of this rank's samples in a global batch of that many. For ordered sums, `start` is their `first_sample`."""
        groups = shard_of(-(-global_count // self.group), self.ranks, self.rank)
        return range(min(groups.start * self.group, global_count), min(groups.stop * self.group, global_count))

    def _starts(self) -> range:
        return range(self.first_batch * self.global_batch, self.size, self.global_batch)

    def __len__(self) -> int:
        return len(self._starts())

    def __iter__(self) -> Iterator[Shard]:
        epoch = self.epoch
        for start in self._starts():
            count = min(self.global_batch, self.size - start)
            own = self.places(count)
            first = start + own.start
            ids = (
                permutation(Stream(self.seed, "order", epoch), self.size, first, len(own))
                if self.shuffle
                else range(first, first + len(own))
            )
            yield Shard(list(ids), count, epoch)


def _is_column(x: object) -> bool:
    """Of text, which collating leaves as a list."""
    return isinstance(x, list | tuple) and all(isinstance(each, str | bytes) for each in x)


class SeededDataset(data.Dataset[Any]):
    """Runs `dataset[index]` in `invariant()`, with `random`, NumPy and PyTorch seeded from (seed, epoch, index).

    Indexed by a Shard, it returns a LoadedShard. Indexed by an integer, it returns that sample for the epoch of
    `set_epoch`, which persistent workers do not see. Generators of the dataset's own are not seeded.
    """

    def __init__(
        self,
        dataset: Any,
        seed: int,
        *,
        collate: Callable[[list[Any]], Any] = data.default_collate,
        strict: bool = True,
    ) -> None:
        self.dataset, self.seed, self.collate, self.strict = dataset, seed, collate, strict
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.dataset)

    def _sample(self, index: int, epoch: int) -> Any:
        with seeded(self.seed, epoch, index), invariant(strict=self.strict):
            return self.dataset[index]

    def __getitem__(self, index: int | Shard) -> Any:
        if not isinstance(index, Shard):
            return self._sample(int(index) + (len(self) if index < 0 else 0), self.epoch)
        # An empty batch has the shapes of sample 0.
        collated = self.collate([self._sample(each, index.epoch) for each in index.ids or [0]])
        if not index.ids:
            collated = tree_map(
                lambda x: x[:0] if isinstance(x, Tensor) or _is_column(x) else x, collated, is_leaf=_is_column
            )
        return LoadedShard(torch.tensor(index.ids, dtype=torch.int64), index.global_count, index.epoch, collated)
