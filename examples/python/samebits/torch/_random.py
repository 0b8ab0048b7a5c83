"""Dropout, and the random numbers that PyTorch computes differently on different CPUs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _core
from . import _batch
from ._errors import UnsupportedError
from ._handlers import HANDLERS, covers, record, require_float
from ._kernels import context

#: Its powers spread the indices of the axes over the ids.
_ODD = 0x9E3779B97F4A7C15


def _next_stream(generator: torch.Generator | None = None) -> _core.Stream:
    """PyTorch's integers are the same everywhere, so `manual_seed` still decides."""
    return _core.Stream(int(torch.randint(2**62, (), generator=generator, device="cpu")))


def _require_cpu_float(name: str, x: Tensor) -> None:
    require_float(name, x)
    if not x.is_cpu:
        raise UnsupportedError(f"{name} on a GPU")


_Draw = Callable[[str, Tensor | None, float, float, Tensor], Tensor]


def _addresses(name: str, shape: Sequence[int], rows: _batch.Rows, axis: int | None) -> Tensor:
    """An id for each run along the last axis, from its sample and its other indices. So padding moves no number."""
    count = len(rows.ids)
    if axis is None and _batch.current.merges_heads and len(shape) == 3:
        axis, shape = 0, (count, shape[0] // max(count, 1), *shape[1:])
    axis = rows.axis_in(shape) if axis is None else axis
    if axis is None or shape[axis] != count:
        raise UnsupportedError(
            f"{name} on {tuple(shape)}, which does not have the batch's {count} samples as its axis {rows.axis}"
        )
    lead = shape[:-1] or shape
    ids = np.zeros(lead, np.int64)
    for each, indices in enumerate(np.indices(lead, sparse=True)):
        place = each + (each < axis)
        ids += rows.ids[indices] if each == axis else indices * np.int64(pow(_ODD, place, 2**63))
    return torch.from_numpy(ids.reshape(-1))


def _next_draw(name: str, like: Tensor, axis: int | None = None, generator: torch.Generator | None = None) -> _Draw:
    """Inside `batch` the numbers belong to the samples, and to this call's place in the forward pass."""
    _require_cpu_float(name, like)
    rows = _batch.named_rows(name) if name == "dropout" else _batch.current.rows
    ids: Tensor | int = 0
    if rows is None or generator is not None:
        stream, layout = _next_stream(generator), (1, like.numel())
    else:
        stream, ids = (
            _core.Stream(rows.seed, f"draw {rows.draws}", rows.epoch),
            _addresses(name, like.shape, rows, axis),
        )
        layout = (len(ids), like.shape[-1] if like.dim() > 1 else 1)
        rows.draws += 1

    def draw(law: str, x: Tensor | None, first: float, second: float, out: Tensor) -> Tensor:
        _core.draw(context(), law, stream, ids, x if x is None else x.reshape(layout), first, second, out.view(layout))
        return out

    return draw


def drop(x: Tensor, probability: float, axis: int | None = None) -> Any:
    """`axis` is that of the samples, if it is known."""
    draw = _next_draw("dropout", x, axis)

    def masked(values: Tensor) -> Tensor:
        return draw("dropout", values, probability, 0, values.new_empty(values.shape))

    return record(masked(x.detach()), (x,), lambda g: (masked(g),))


@covers("dropout")
def dropout(input: Tensor, p: float, train: bool) -> Any:
    return drop(input, p) if train and p != 0 else input


def _drawn(name: str, like: Tensor, first: float, second: float, generator: torch.Generator | None) -> Tensor:
    out = like.new_empty(like.shape)
    return out if like.is_meta else _next_draw(name, like, None, generator)(name, None, first, second, out)


@covers("uniform_")
def uniform_(
    input: Tensor, low: float = 0, to: float = 1, *, generator: torch.Generator | None = None, **named: float
) -> Any:
    return input.copy_(_drawn("uniform", input, named.get("from", low), to, generator))


@covers("normal_")
def normal_(input: Tensor, mean: float = 0, std: float = 1, *, generator: torch.Generator | None = None) -> Any:
    return input.copy_(_drawn("normal", input, mean, std, generator))


def _cover_factory(name: str, law: str, make: Callable[..., Tensor]) -> None:
    def handler(
        *args: Any, generator: torch.Generator | None = None, requires_grad: bool = False, **options: Any
    ) -> Any:
        return _drawn(law, make(*args, **options), 0, 1, generator).requires_grad_(requires_grad)

    HANDLERS[name] = handler


for _name, _law in (("rand", "uniform"), ("randn", "normal")):
    _cover_factory(_name, _law, torch.empty)
    _cover_factory(f"{_name}_like", _law, torch.empty_like)


@covers("bernoulli")
def bernoulli(input: Tensor, p: Tensor | float | None = None, *, generator: torch.Generator | None = None) -> Any:
    chance = input if p is None else p
    return (_drawn("uniform", input.new_empty(input.shape, dtype=torch.float64), 0, 1, generator) < chance).to(
        input.dtype
    )


@covers("bernoulli_")
def bernoulli_(input: Tensor, p: Tensor | float = 0.5, *, generator: torch.Generator | None = None) -> Any:
    return input.copy_(bernoulli(input, p, generator=generator))
