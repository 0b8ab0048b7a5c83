"""Which stream, sample and element each of a tensor's random numbers is drawn from."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from .. import _core
from .._arrays import Array
from . import _batch
from ._dtypes import require_float
from ._errors import UnsupportedError
from ._kernels import context, has_back_end
from ._policy import current
from ._shared_seeds import warn_of_shared_seed

#: Its powers spread the indices of the axes over the ids.
_AXIS_MULTIPLIER = 0x9E3779B97F4A7C15


_Draw = Callable[[str, Tensor | None, float, float, Tensor], Tensor]


def _ids_of_graph_rows(name: str, shape: Sequence[int], rows: _batch.NamedRows) -> Array:
    """From each row's sample and its place among that sample's rows. None if the first axis is no kind of `rows`."""
    kinds = [each for each in rows.owners if shape[:1] == each.shape]
    if not kinds:
        return None
    owners = kinds[0]
    if len(owners) == len(rows.ids):
        kinds.append(np.arange(len(owners)))
    if not all(np.array_equal(each, owners) for each in kinds):
        raise UnsupportedError(
            f"{name} on {tuple(shape)}, since several kinds of rows in this batch have that number, and they belong to "
            "different samples: give this call a batch block with one kind"
        )
    order = np.argsort(owners, kind="stable")
    places = np.empty_like(owners)
    places[order] = np.arange(len(owners)) - np.searchsorted(owners[order], owners[order])
    return rows.ids[owners] + places * np.int64(_AXIS_MULTIPLIER % 2**63)


def _addresses(name: str, shape: Sequence[int], rows: _batch.NamedRows, axis: int | None) -> Tensor:
    """An id for each run along the last axis, from its sample and its other indices. So padding moves no number."""
    count = len(rows.ids)
    if axis is None and current.merges_heads and len(shape) == 3:
        axis, shape = 0, (count, shape[0] // max(count, 1), *shape[1:])
    own_ids = _ids_of_graph_rows(name, tuple(shape), rows) if axis is None else None
    places_taken = int(own_ids is not None)
    if own_ids is not None:
        axis = 0
    else:
        own_ids, axis = rows.ids, rows.axis_in(shape) if axis is None else axis
    if axis is None or shape[axis] != len(own_ids):
        raise UnsupportedError(
            f"{name} on {tuple(shape)}, which does not have the batch's {count} samples as its axis {rows.axis}, "
            "nor the rows that were given to batch"
        )
    lead = shape[:-1] or shape
    ids = np.zeros(lead, np.int64)
    for each, indices in enumerate(np.indices(lead, sparse=True)):
        place = each + (each < axis) + places_taken
        ids += own_ids[indices] if each == axis else indices * np.int64(pow(_AXIS_MULTIPLIER, place, 2**63))
    return torch.from_numpy(ids.reshape(-1))


def next_address(
    name: str, like: Tensor, axis: int | None, generator: torch.Generator | None
) -> tuple[_core.Stream, Tensor | None]:
    """Inside `batch` the numbers belong to the samples, and to this call's place in the forward pass.

    There each run along the last axis has an id.
    """
    require_float(name, like)
    if not has_back_end(like):
        raise UnsupportedError(f"{name} on the device {like.device.type}")
    if generator is not None and generator.device.type != "cpu":
        raise UnsupportedError(f"{name} with a generator on a GPU: give it one for the CPU, or none")
    rows = _batch.named_rows(name) if name == "dropout" else _batch.rows()
    if rows is None or generator is not None:
        # PyTorch's integers are the same everywhere, so `manual_seed` still decides.
        seed = int(torch.randint(2**62, (), generator=generator, device="cpu"))
        if name == "dropout" and current.block is None:
            warn_of_shared_seed(seed)
        return _core.Stream(seed), None
    address = _core.Stream(rows.seed, f"draw {rows.draws}", rows.epoch), _addresses(name, like.shape, rows, axis)
    rows.draws += 1
    return address


def next_draw(name: str, like: Tensor, axis: int | None = None, generator: torch.Generator | None = None) -> _Draw:
    stream, run_ids = next_address(name, like, axis, generator)
    ids = 0 if run_ids is None else run_ids.to(like.device)
    layout = (1, like.numel()) if run_ids is None else (len(run_ids), like.shape[-1] if like.dim() > 1 else 1)

    def draw(law: str, x: Tensor | None, first: float, second: float, out: Tensor) -> Tensor:
        _core.draw(context(), law, stream, ids, x if x is None else x.reshape(layout), first, second, out.view(layout))
        return out

    return draw
