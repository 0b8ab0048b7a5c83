"""Sums, means and the other reductions."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._arrays import axis_bits, checked_axes
from . import _batch
from ._arithmetic import div, mul
from ._autograd import is_tracked, record
from ._dtypes import is_integral, require_float
from ._errors import UnsupportedError
from ._functions import as_float, elementwise
from ._handlers import covers
from ._kernels import apply, context, sum_method
from ._penalties import note_total
from ._shared_tensors import as_mean_loss, is_of_weights

Dims = int | Sequence[int] | None


class _Reduction:
    def __init__(self, name: str, x: Tensor, dim: Dims, keepdim: bool, dtype: torch.dtype | None = None) -> None:
        self.x = x if dtype is None else x.to(dtype)
        require_float(name, self.x)
        every = x.dim() == 0 or (isinstance(dim, Sequence) and not dim)
        self.axes = checked_axes(None if every else dim, x.dim())
        self.count = math.prod(x.shape[axis] for axis in self.axes)
        self.kept_shape = [1 if axis in self.axes else size for axis, size in enumerate(x.shape)]
        self.shape = [size for axis, size in enumerate(x.shape) if axis not in self.axes]
        self.keepdim = keepdim

    def run(self, name: str, correction: int = 0) -> Tensor:
        x = self.x
        out = x.new_empty(self.shape)
        _core.reduce(context(), name, sum_method(), x, None, axis_bits(self.axes), correction, out)
        # Not a view, which could not be changed in place afterwards.
        return out.resize_(self.kept_shape) if self.keepdim else out

    def plain(self, reduce: Callable[..., Tensor], **options: Any) -> Callable[[Tensor], Tensor]:
        return partial(reduce, dim=self.axes, keepdim=self.keepdim, **options)

    def spread(self, g: Tensor) -> Tensor:
        if not self.shape:
            note_total(self.x, g)
        return g.reshape(self.kept_shape).expand(self.x.shape)


@covers("sum")
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Any:
    if is_integral(input) and (dtype is None or not dtype.is_floating_point):
        return NotImplemented
    r = _Reduction("sum", input, dim, keepdim, dtype)
    return record(r.run("sum"), (r.x,), lambda g: (r.spread(g),), r.plain(torch.sum))


@covers("mean")
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Any:
    r = _Reduction("mean", input, dim, keepdim, dtype)
    # A mean of everything, with a gradient, is a loss.
    is_loss = not r.shape and is_tracked(r.x)
    rows = _batch.named_rows("a mean loss") if is_loss and r.axes else _batch.rows() if is_tracked(r.x) else None
    axis = None if rows is None else rows.axis_in(r.x.shape)
    if rows is not None and not is_of_weights(r.x):
        if is_loss and axis is not None:
            count = math.prod(rows.global_count if each == axis else size for each, size in enumerate(r.x.shape))
            return as_mean_loss(div(sum(r.x, dim, keepdim), count))
        # A single number may be a loss already, or one sample's that was squeezed.
        if (is_loss and r.axes) or (rows.is_split and (axis in r.axes or (is_loss and len(rows.ids) == 1))):
            raise UnsupportedError(
                f"a mean over the samples of the shape {tuple(r.x.shape)} in a batch of {len(rows.ids)}: "
                "divide its sum by the global count yourself"
            )
    return record(r.run("mean"), (r.x,), lambda g: (r.spread(apply("divide", g, r.count)),), r.plain(torch.mean))


@covers("var")
def var(
    input: Tensor,
    dim: Dims | bool = None,
    unbiased: bool = True,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> Any:
    if isinstance(dim, bool):
        return var(input, None, dim)
    correction = int(unbiased) if correction is None else correction
    r = _Reduction("var", input, dim, keepdim)
    if correction != int(correction) or correction < 0:
        return div(mul(var(input, dim, False, keepdim), r.count), max(r.count - correction, 0))

    def rule(g: Tensor, x: Tensor) -> tuple[Tensor]:
        deviations = apply("subtract", x, r.spread(r.run("mean")))
        return (apply("multiply", deviations, r.spread(apply("divide", g, (r.count - correction) / 2))),)

    return record(
        r.run("variance", int(correction)), (input,), rule, r.plain(torch.var, correction=correction), (input,)
    )


@covers("std")
def std(input: Tensor, *args: Any, **options: Any) -> Any:
    variance = var(input, *args, **options)
    # PyTorch's gradient is 0 there, and that of the root infinite.
    is_constant = variance == 0
    return elementwise("sqrt", variance.masked_fill(is_constant, 1)).masked_fill(is_constant, 0)


@covers("linalg_vector_norm")
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Any:
    r = _Reduction("norm", x, dim, keepdim, dtype)
    if ord == 1:
        return sum(r.x.abs(), dim, keepdim)
    if ord != 2:
        return NotImplemented

    def rule(g: Tensor, x: Tensor, norm: Tensor) -> tuple[Tensor]:
        return (apply("multiply", x, r.spread(apply("divide", g, norm).masked_fill_(norm == 0, 0))),)

    out = r.run("norm2")
    return record(out, (r.x,), rule, r.plain(torch.linalg.vector_norm), (r.x, out))


@covers("norm")
def norm(
    input: Tensor, p: Any = "fro", dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Any:
    return vector_norm(input, 2 if p in ("fro", None) else p, dim, keepdim, dtype=dtype)


@covers("linalg_norm")
def linalg_norm(
    input: Tensor, ord: Any = None, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Any:
    if ord not in ("fro", None) and len(checked_axes(dim, input.dim())) != 1:
        return NotImplemented
    return norm(input, ord, dim, keepdim, dtype)


@covers("logsumexp")
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Any:
    input = as_float("logsumexp", input)
    r = _Reduction("logsumexp", input, dim, keepdim)

    def rule(g: Tensor, x: Tensor, total: Tensor) -> tuple[Tensor]:
        return (apply("multiply", apply("exp", apply("subtract", x, r.spread(total))), r.spread(g)),)

    if sum_method() == "exact" and input.numel() > 0:
        largest = input.detach().amax(r.axes, keepdim=True).nan_to_num(0, 0, 0)
        total = sum(apply("exp", apply("subtract", input, largest)), dim, keepdim)
        out = apply("add", apply("add", largest.view(total.shape), apply("log", total)), 0.0)
    else:
        out = r.run("logsumexp")
    return record(out, (input,), rule, r.plain(torch.logsumexp), (input, out))


@covers("_foreach_norm")
def foreach_norm(tensors: Sequence[Tensor], ord: float = 2, dtype: torch.dtype | None = None) -> Any:
    return [vector_norm(x, ord, dtype=dtype) for x in tensors] if ord in (1, 2) else NotImplemented
