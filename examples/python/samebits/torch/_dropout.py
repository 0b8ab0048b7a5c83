"""Dropout."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._autograd import is_tracked, record
from ._handlers import covers
from ._layouts import result_for
from ._policy import current
from ._random_addresses import next_draw


class _Masked(torch.autograd.Function):
    """Dropout is its own derivative, so nothing is kept but the address of its numbers."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, masked: Callable[[Tensor], Tensor]) -> Tensor:
        ctx.masked = masked
        return masked(x)

    @staticmethod
    def backward(ctx: Any, g: Tensor) -> Any:
        return _Masked.apply(g, ctx.masked), None


def drop(x: Tensor, probability: float, axis: int | None = None) -> Any:
    """`axis` is that of the samples, if it is known."""
    draw = next_draw("dropout", x, axis)

    def masked(values: Tensor) -> Tensor:
        # The draw fills rows in logical order.
        out = draw("dropout", values, probability, 0, values.new_empty(values.shape))
        return out if values.is_contiguous() else result_for((values,)).copy_(out)

    if current.block is None and is_tracked(x):
        return _Masked.apply(x, masked)
    return record(masked(x.detach()), (x,), lambda g: (masked(g),), lambda x: _Masked.apply(x, masked))


@covers("dropout")
def dropout(input: Tensor, p: float, train: bool) -> Any:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout: p is {p}, but must be from 0 to 1")
    return drop(input, p) if train and p != 0 else input
