"""The native kernels on tensors, without autograd."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Literal

import torch
from torch import Tensor

from .. import _core, _layers
from .._arrays import number_beside
from ._layouts import result_for
from ._policy import current, process


@cache
def context_with(threads: int) -> _core.Context:
    return _core.Context(threads=threads)


def context() -> _core.Context:
    return context_with(torch.get_num_threads())


def has_back_end(x: Tensor) -> bool:
    return x.is_cpu or x.is_cuda


def product_method() -> Literal["blocked", "exact"]:
    return "exact" if (current.block or process.policy).is_exact else "blocked"


def sum_method() -> Literal["pairwise", "exact"]:
    return "exact" if (current.block or process.policy).is_exact else "pairwise"


def apply(
    name: str, *inputs: Tensor | float, operands: Sequence[Tensor | float] = (), into: Tensor | None = None
) -> Tensor:
    """An elementwise operation. The tensors have one dtype and one device.

    `operands` give the result its layout, where those of PyTorch's operation are not the inputs in this order. `into`
    is an input that is to be replaced. It becomes the result if it can, and the caller copies if it does not.
    """
    if into is not None:
        try:
            _core.map(context(), name, into, *(_as_tensors(inputs, into) if into.is_cuda else inputs))
            return into
        except (TypeError, ValueError):
            pass
    out = result_for(inputs, operands)
    _core.map(context(), name, out, *(_as_tensors(inputs, out) if out.is_cuda else inputs))
    return out


def _as_tensors(inputs: Sequence[Tensor | float], out: Tensor) -> list[Tensor]:
    return [each if isinstance(each, Tensor) else number_beside(out, each) for each in inputs]


def product(a: Tensor, b: Tensor) -> Tensor:
    left, right = a.shape, b.shape
    if len(left) > 1 and len(right) > 1 and left[:-2] == right[:-2]:
        out = a.new_empty((*left[:-1], right[-1]))
        _core.gemm(context(), product_method(), a, b, 1, 0, out)
    else:
        out = _layers.matmul(a, b, method=product_method(), ctx=context())
    return out


def rows_of(x: Tensor, axes: int = 1) -> Tensor:
    """As a matrix whose columns are its last `axes` axes. Unlike a size of -1, this holds for no rows too."""
    return x.reshape(math.prod(x.shape[: x.dim() - axes]), math.prod(x.shape[x.dim() - axes :]))
