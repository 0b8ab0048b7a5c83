"""Sums, statistics, norms, scans and sorting."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _core
from ..._arrays import checked_axes
from .. import _reductions
from .._dtypes import is_integral, require_float
from .._kernels import context
from .registry import LEAVE_TO_PYTORCH, MOSTLY_EXACT, aten, decomposition, kernel

Dims = int | list[int] | None

kernel("sum sum.dim_IntList", takes_integers=True, runs_on_gpu=True)(_reductions.sum)
kernel("mean mean.dim", takes_integers=True, runs_on_gpu=True)(_reductions.mean)
kernel("var.correction", runs_on_gpu=True)(_reductions.var)
kernel("std.correction", runs_on_gpu=True)(_reductions.std)
kernel("logsumexp", takes_integers=True, runs_on_gpu=True)(_reductions.logsumexp)


def _cover_with_mean(name: str, spread: Callable[..., Tensor]) -> None:
    @kernel(f"{name}_mean.correction", runs_on_gpu=True)
    def both(x: Tensor, dim: Dims = None, *, correction: float | None = None, keepdim: bool = False) -> Any:
        return spread(x, dim, correction=correction, keepdim=keepdim), _reductions.mean(x, dim, keepdim)


_cover_with_mean("var", _reductions.var)
_cover_with_mean("std", _reductions.std)


@decomposition("linalg_vector_norm", runs_on_gpu=True)
def vector_norm(
    x: Tensor, order: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Any:
    if order in (1, 2):
        return _reductions.vector_norm(x, order, dim, keepdim, dtype=dtype)
    sizes = x.to(dtype or x.dtype).abs()
    if math.isinf(order):
        return (sizes.amax if order > 0 else sizes.amin)(dim or (), keepdim)
    if order == 0:
        return (sizes != 0).to(sizes.dtype).sum(dim, keepdim)
    return sizes.pow(order).sum(dim, keepdim).pow(1 / order)


@decomposition("norm.Scalar norm.ScalarOpt_dim norm.ScalarOpt_dim_dtype norm.ScalarOpt_dtype", runs_on_gpu=True)
def norm(
    x: Tensor, order: float | None = 2, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Any:
    return vector_norm(x, 2 if order is None else order, dim, keepdim, dtype=dtype)


@decomposition("linalg__powsum", runs_on_gpu=True)
def sum_of_powers(
    x: Tensor, order: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Tensor:
    return x.to(dtype or x.dtype).abs().pow(order).sum(dim, keepdim)


@decomposition("renorm", runs_on_gpu=True)
def renorm(x: Tensor, order: float, dim: int, limit: float) -> Tensor:
    if x.dim() < 2 or order <= 0 or limit < 0:
        raise ValueError("renorm needs two axes, a positive order and a limit from 0")
    norms = vector_norm(x, order, [axis for axis in range(x.dim()) if axis != dim % x.dim()], True)
    return x * torch.where(norms > limit, torch.div(limit, norms + 1e-7), 1)


@decomposition("nansum", runs_on_gpu=True)
def nansum(x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Tensor:
    return x.masked_fill(x.isnan(), 0).sum(dim, keepdim, dtype=dtype)


@decomposition("trace", runs_on_gpu=True)
def trace(x: Tensor) -> Tensor:
    if x.dim() != 2:
        raise ValueError("trace needs a matrix")
    return x.diagonal().sum()


@decomposition("prod prod.dim_int", takes_integers=True)
def prod(x: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Any:
    if not (dtype or x.dtype).is_floating_point:
        return (
            NotImplemented
            if is_integral(x)
            else x.to(dtype).prod(*(() if dim is None else (dim, keepdim)), dtype=dtype)
        )
    rows = (x.reshape(-1) if dim is None or x.dim() == 0 else x.movedim(dim, -1)).to(dtype or x.dtype)
    out = rows.cumprod(-1)[..., -1] if rows.shape[-1] > 0 else rows.new_ones(rows.shape[:-1])
    return out.unsqueeze(dim) if keepdim and dim is not None and x.dim() > 0 else out


def _axis_of(x: Tensor, dim: int) -> int:
    return checked_axes(dim, max(x.dim(), 1))[0]


@kernel("cumsum", takes_integers=True, runs_on_gpu=True)
def cumsum(x: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Any:
    if not (dtype or x.dtype).is_floating_point:
        return LEAVE_TO_PYTORCH
    x = x.to(dtype or x.dtype)
    require_float("cumsum", x)
    out = x.new_empty(x.shape)
    _core.cumsum(context(), torch.atleast_1d(x), _axis_of(x, dim), False, torch.atleast_1d(out))
    return out


@decomposition("logcumsumexp _logcumsumexp", runs_on_gpu=True)
def logcumsumexp(x: Tensor, dim: int) -> Any:
    """Each round joins a prefix to the one that ends `reach` places before it."""
    rows = torch.atleast_1d(x).movedim(dim, -1).to(torch.float64, copy=True)
    reach = 1
    while reach < rows.shape[-1]:
        rows[..., reach:] = torch.logaddexp(rows[..., reach:], rows[..., :-reach])
        reach *= 2
    return rows.movedim(-1, dim).reshape(x.shape).to(x.dtype)


@kernel("sort.stable", wraps_pytorch=True, **MOSTLY_EXACT)
def stable_sort(pytorchs: Any, x: Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    """A stable sort has one right answer."""
    return pytorchs(x, stable=True, dim=dim, descending=descending)


@decomposition("sort", **MOSTLY_EXACT)
def sort(x: Tensor, dim: int = -1, descending: bool = False) -> Any:
    return [*aten.sort.stable(x, stable=True, dim=dim, descending=descending)]


@kernel("topk")
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if x.dim() == 0:
        return LEAVE_TO_PYTORCH
    axis = _axis_of(x, dim)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"k is {k}")
    values = x.new_empty((*x.shape[:axis], k, *x.shape[axis + 1 :]))
    indices = torch.empty_like(values, dtype=torch.int64)
    _core.topk(context(), x, k, axis, not largest, values, indices)
    return values, indices


@decomposition("histc")
def histc(x: Tensor, bins: int = 100, low: float = 0, high: float = 0) -> Tensor:
    if low == high and x.numel() > 0:
        low, high = float(x.min()), float(x.max())
    low, high = (low - 1, high + 1) if low == high else (low, high)
    if bins < 1 or not -math.inf < low < high < math.inf:
        raise ValueError("histc needs a bin, and a finite range")
    inside = x[(x >= low) & (x <= high)]
    places = ((inside - low) * bins / (high - low)).long().clamp(0, bins - 1)
    return torch.bincount(places, minlength=bins).to(x.dtype)


@decomposition("_euclidean_dist", runs_on_gpu=True)
def distances_by_product(a: Tensor, b: Tensor) -> Tensor:
    """In double, since the terms cancel for close points."""
    x, y = a.double(), b.double()
    squares = x.square().sum(-1)[..., None] + y.square().sum(-1)[..., None, :] - 2 * (x @ y.mT)
    return squares.clamp_min(0).sqrt().to(a.dtype)


@decomposition("_cdist_forward", runs_on_gpu=True)
def cdist(a: Tensor, b: Tensor, order: float, compute_mode: int | None) -> Any:
    if order == 2 and not compute_mode:
        # PyTorch takes the product beyond 25 rows, so a small batch must take it too.
        return distances_by_product(a, b)
    return vector_norm(a[..., None, :] - b[..., None, :, :], order, -1) if a.shape[-1] > 0 else a @ b.mT


def _norm_slopes(differences: Tensor, norms: Tensor, order: float) -> Tensor:
    sizes, norms = differences.abs(), norms[..., None]
    if order == 0 or math.isinf(order):
        return differences.sign() * ((sizes == norms) & (order != 0))
    return torch.where((sizes == 0) | (norms == 0), 0, differences.sign() * (sizes / norms).pow(order - 1))


@decomposition("_cdist_backward")
def cdist_backward(g: Tensor, a: Tensor, b: Tensor, order: float, distances: Tensor) -> Tensor:
    if order == 2:
        # As autograd does for a product, so that the batch does not choose the formula.
        ratios = (g / distances).masked_fill(distances == 0, 0)
        return a * ratios.sum(-1, True) - ratios @ b
    return (g[..., None] * _norm_slopes(a[..., None, :] - b[..., None, :, :], distances, order)).sum(-2)


def _pairs(x: Tensor) -> Sequence[Tensor]:
    return torch.triu_indices(len(x), len(x), 1, device=x.device).unbind()


@decomposition("_pdist_forward", runs_on_gpu=True)
def pdist(x: Tensor, order: float = 2) -> Any:
    first, second = _pairs(x)
    return vector_norm(x[first] - x[second], order, -1) if x.shape[1] > 0 else x.new_zeros(len(first))


@decomposition("_pdist_backward")
def pdist_backward(g: Tensor, x: Tensor, order: float, distances: Tensor) -> Tensor:
    first, second = _pairs(x)
    terms = g[:, None] * _norm_slopes(x[first] - x[second], distances, order)
    return x.new_zeros(x.shape).index_add(0, torch.cat([first, second]), torch.cat([terms, -terms]))
