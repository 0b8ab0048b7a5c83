"""Dropout, and the random numbers that PyTorch computes differently on different CPUs."""

import math
from typing import Any

import torch
from torch import Tensor

from .. import _core
from . import _batch
from ._errors import UnsupportedError
from ._handlers import covers, record, require_float
from ._kernels import context


def _next_stream(generator: torch.Generator | None = None) -> _core.Stream:
    """PyTorch's integers are the same everywhere, so `manual_seed` still decides."""
    return _core.Stream(int(torch.randint(2**62, (), generator=generator, device="cpu")))


def _require_cpu_float(name: str, x: Tensor) -> None:
    require_float(name, x)
    if not x.is_cpu:
        raise UnsupportedError(f"{name} on a GPU")


def _sample_layout(x: Tensor, rows: _batch.Rows, axis: int | None) -> tuple[int, int, int]:
    """As steps x samples x width."""
    count = len(rows.ids)
    axis = rows.axis_in(x.shape) if axis is None else axis
    if axis is not None and x.shape[axis] == count:
        return math.prod(x.shape[:axis]), count, math.prod(x.shape[axis + 1 :])
    # Merged with the heads, or with the steps of batch-major data.
    if x.dim() > 1 and count > 0 and x.shape[0] % count == 0 and (rows.axis == 0 or x.dim() > 2):
        return 1, count, x.numel() // count
    raise ValueError(f"dropout: no leading axis of the shape {tuple(x.shape)} has the batch's {count} samples")


def drop(x: Tensor, probability: float, axis: int | None = None) -> Any:
    """`axis` is that of the samples, if it is known."""
    _require_cpu_float("dropout", x)
    rows = _batch.named_rows("dropout")
    if rows is None:
        stream, ids, layout = _next_stream(), 0, (1, 1, x.numel())
    else:
        stream, ids, layout = (
            _core.Stream(rows.seed, f"dropout {rows.dropouts}", rows.epoch),
            rows.ids,
            _sample_layout(x, rows, axis),
        )
        rows.dropouts += 1

    def masked(values: Tensor) -> Tensor:
        out = values.new_empty(values.shape)
        _core.draw(context(), "dropout", stream, ids, values.reshape(layout), probability, 0, out.view(layout))
        return out

    return record(masked(x.detach()), (x,), lambda g: (masked(g),))


@covers("dropout")
def dropout(input: Tensor, p: float, train: bool) -> Any:
    return drop(input, p) if train and p != 0 else input


def _drawn(name: str, like: Tensor, first: float, second: float, generator: torch.Generator | None) -> Tensor:
    _require_cpu_float(name, like)
    out = like.new_empty(like.shape)
    _core.draw(context(), name, _next_stream(generator), 0, None, first, second, out.view(-1))
    return out


@covers("uniform_")
def uniform_(
    input: Tensor, low: float = 0, to: float = 1, *, generator: torch.Generator | None = None, **named: float
) -> Any:
    return input.copy_(_drawn("uniform", input, named.get("from", low), to, generator))


@covers("normal_")
def normal_(input: Tensor, mean: float = 0, std: float = 1, *, generator: torch.Generator | None = None) -> Any:
    return input.copy_(_drawn("normal", input, mean, std, generator))


@covers("randn")
def randn(*size: Any, generator: torch.Generator | None = None, requires_grad: bool = False, **options: Any) -> Any:
    return _drawn("normal", torch.empty(*size, **options), 0, 1, generator).requires_grad_(requires_grad)


@covers("randn_like")
def randn_like(
    input: Tensor, *, generator: torch.Generator | None = None, requires_grad: bool = False, **options: Any
) -> Any:
    return _drawn("normal", torch.empty_like(input, **options), 0, 1, generator).requires_grad_(requires_grad)


@covers("bernoulli")
def bernoulli(input: Tensor, p: Tensor | float | None = None, *, generator: torch.Generator | None = None) -> Any:
    chance = input if p is None else p
    return (_drawn("uniform", input.new_empty(input.shape, dtype=torch.float64), 0, 1, generator) < chance).to(
        input.dtype
    )


@covers("bernoulli_")
def bernoulli_(input: Tensor, p: Tensor | float = 0.5, *, generator: torch.Generator | None = None) -> Any:
    return input.copy_(bernoulli(input, p, generator=generator))
