"""Writing by index. Sums are exact, so the order of the entries changes no bit. Of several copies the last stays."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _core
from ..._arrays import checked_axes
from .._dtypes import is_integral
from .._kernels import apply, context, rows_of
from .._layouts import image_for
from .registry import LEAVE_TO_PYTORCH, MOSTLY_EXACT, aten, decomposition, kernel

Indices = Sequence[Tensor | None]


def _add_at(y: Tensor, dim: int, indices: Tensor, values: Tensor) -> Tensor:
    whole = torch.atleast_1d(y)
    (axis,) = checked_axes(dim, whole.dim())
    _core.scatter_add(context(), torch.atleast_1d(values), axis, torch.atleast_1d(indices), whole)
    return y


def _own(x: Tensor, into: Tensor | None) -> Tensor:
    return x.clone(memory_format=torch.contiguous_format) if into is None else into


@kernel("scatter_add", runs_on_gpu=True)
def scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, into: Tensor | None = None) -> Tensor:
    out = _own(x, into)
    if index.numel() > 0:
        index = torch.atleast_1d(index.long())
        used = [slice(size) for size in index.shape]
        values = torch.atleast_1d(source)[tuple(used)]
        used[dim] = slice(None)
        _add_at(torch.atleast_1d(out)[tuple(used)], dim, index, values)
    return out


@kernel("index_add", runs_on_gpu=True)
def index_add(
    x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1, into: Tensor | None = None
) -> Tensor:
    if index.dim() > 1:
        raise ValueError("the index has several axes")
    return _add_at(_own(x, into), dim, index.long(), source if alpha == 1 else apply("multiply", source, float(alpha)))


kernel("scatter.value", **MOSTLY_EXACT)(lambda *_: LEAVE_TO_PYTORCH)


@kernel("scatter.src", wraps_pytorch=True, **MOSTLY_EXACT)
def scatter(pytorchs: Callable[..., Tensor], x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    """On the CPU, one thread takes all the entries that may meet. On a GPU they race, so each gets the last's value."""
    if not x.is_cuda or index.dim() == 0 or index.numel() == 0 or index.shape[dim] == 1:
        return LEAVE_TO_PYTORCH
    index = index.long()
    entries = _spread(torch.arange(index.shape[dim], device=x.device), dim, index)
    last = index.new_zeros(x.shape).scatter_reduce_(dim, index, entries, "amax")
    return pytorchs(x, dim, index, source.gather(dim, last.gather(dim, index)))


@decomposition("scatter.reduce scatter.value_reduce", runs_on_gpu=True)
def scatter_with(x: Tensor, dim: int, index: Tensor, source: Tensor | float, *, reduce: str) -> Any:
    values = source if isinstance(source, Tensor) else x.new_full(index.shape, source)
    if reduce == "add":
        return x.scatter_add(dim, index, values)
    # A GPU multiplies in any order.
    return NotImplemented if x.is_cuda else LEAVE_TO_PYTORCH


@kernel("scatter_reduce.two", wraps_pytorch=True, runs_on_gpu=True)
def scatter_reduce(
    pytorchs: Callable[..., Tensor],
    x: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Any:
    if reduce == "prod" and x.is_cuda:
        return NotImplemented
    if reduce not in ("sum", "mean"):
        # The CPU takes the entries of each place in their order. That of a GPU decides only a zero's sign, or a NaN.
        return apply("add", pytorchs(x, dim, index, source, reduce, include_self=include_self), 0.0)
    total = scatter_add(x if include_self else x.scatter(dim, index, 0), dim, index, source)
    if reduce == "sum":
        return total
    counts = scatter_add(x.new_full(x.shape, include_self), dim, index, x.new_ones(()).expand(index.shape))
    return apply("divide", total, counts.masked_fill_(counts == 0, 1))


def _spread(index: Tensor, dim: int, like: Tensor) -> Tensor:
    """An index for each slice, as one for each element."""
    if like.dim() == 0:
        return index.long().reshape(())
    return index.long().view([-1 if axis == dim % like.dim() else 1 for axis in range(like.dim())]).expand(like.shape)


@decomposition("index_reduce", runs_on_gpu=True)
def index_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    return x.scatter_reduce(dim, _spread(index, dim, source), source, reduce, include_self=include_self)


@kernel("index_copy", takes_integers=True, wraps_pytorch=True, runs_on_gpu=True)
def index_copy(
    pytorchs: Callable[..., Tensor], x: Tensor, dim: int, index: Tensor, source: Tensor, *, into: Tensor | None = None
) -> Any:
    if index.numel() < 2 or len(index.unique()) == index.numel():
        return LEAVE_TO_PYTORCH
    last = _last_of_each(index)
    return pytorchs(x, dim, index[last], source.index_select(dim, last))


def _last_of_each(places: Tensor) -> Tensor:
    ordered, order = places.sort(stable=True)
    return order[torch.cat([ordered[:-1] != ordered[1:], ordered.new_ones(1, dtype=torch.bool)])]


def _are_distinct(indices: Indices, shape: Sequence[int]) -> bool:
    given = [(each, size) for each, size in zip(indices, shape, strict=False) if each is not None]
    if any(each.dtype in (torch.bool, torch.uint8) for each, _ in given):
        return all(each.dtype in (torch.bool, torch.uint8) for each, _ in given)
    places: Any = 0
    for each, size in given:
        places = places * size + each.long() % max(size, 1)
    return not given or len(places.unique()) == places.numel()


def _places_of(x: Tensor, indices: Indices) -> Tensor:
    """In row-major order, of each element that the indices select."""
    places: Any = 0
    for axis, size in enumerate(x.shape):
        along = torch.arange(size, device=x.device).view(size, *[1] * (x.dim() - 1 - axis))
        places = places * size + aten.index(along.expand(x.shape), indices)
    return torch.as_tensor(places)


@kernel("_index_put_impl_", **MOSTLY_EXACT)
def index_put_(x: Tensor, indices: Indices, values: Tensor, accumulate: bool = False, unsafe: bool = False) -> Any:
    if accumulate and is_integral(x):
        return LEAVE_TO_PYTORCH
    if x.is_cuda:
        # PyTorch takes these from the CPU too.
        indices = [each if each is None else each.to(x.device) for each in indices]
        values = values.to(x.device) if accumulate and values.dim() == 0 else values
    if not accumulate and (values.numel() == 1 or _are_distinct(indices, x.shape)):
        return LEAVE_TO_PYTORCH
    rows = indices[0]
    if accumulate and len(indices) == 1 and rows is not None and rows.dtype in (torch.int64, torch.int32):
        terms = values.expand(*rows.shape, *x.shape[1:]).reshape(rows.numel(), *x.shape[1:])
        return _add_at(x, 0, torch.where(rows < 0, rows + len(x), rows).long().reshape(-1), terms)
    places = _places_of(x, indices)
    surplus = max(values.dim() - places.dim(), 0)
    terms = values.reshape(values.shape[surplus:]).expand(places.shape).reshape(-1)
    dense = x.contiguous()
    if accumulate:
        _add_at(dense.view(-1), 0, places.reshape(-1), terms)
    elif places.numel() > 0:
        last = _last_of_each(places.reshape(-1))
        dense.view(-1).scatter_(0, places.reshape(-1)[last], terms[last])
    return x if dense is x else x.copy_(dense)


@decomposition("put", takes_integers=True, runs_on_gpu=True)
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    if index.numel() != source.numel():
        raise ValueError("the index and the source differ in size")
    return x.reshape(-1).index_put((index.reshape(-1),), source.reshape(-1), accumulate).view(x.shape)


@decomposition("max_unpool2d max_unpool3d", runs_on_gpu=True)
def max_unpool(x: Tensor, indices: Tensor, size: Sequence[int], *_: object) -> Any:
    lead = x.shape[: -len(size)]
    planes = x.new_zeros(*lead, math.prod(size))
    out = planes.scatter_(-1, indices.flatten(len(lead)), x.flatten(len(lead))).view(*lead, *size)
    return [image_for(out.shape, x).copy_(out)] if len(size) == 2 else out


@decomposition("embedding_dense_backward")
def embedding_backward(g: Tensor, indices: Tensor, rows: int, padding: int, by_frequency: bool) -> Tensor:
    indices, terms = indices.reshape(-1).long(), rows_of(g)
    if by_frequency:
        terms = terms / torch.bincount(indices)[indices, None]
    table = _add_at(g.new_zeros(rows, g.shape[-1]), 0, indices, terms)
    if 0 <= padding < rows:
        table[padding] = 0
    return table


@decomposition("embedding_renorm_", runs_on_gpu=True)
def embedding_renorm_(table: Tensor, indices: Tensor, limit: float, order: float) -> Tensor:
    rows = (indices.long() % len(table)).unique()
    return table.index_copy_(0, rows, table[rows].renorm(order, 0, limit))


_SUM, _MEAN, _MAX = range(3)


@decomposition("_embedding_bag _embedding_bag_forward_only", runs_on_gpu=True)
def embedding_bag(
    table: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool = False,
    mode: int = _SUM,
    sparse: bool = False,
    weights: Tensor | None = None,
    has_last_offset: bool = False,
    padding: int = -1,
) -> tuple[Tensor, ...]:
    """Also the bag of each index, the size of each bag, and for a maximum the row that gave it."""
    count = len(offsets) - has_last_offset
    bags = torch.searchsorted(offsets.long(), torch.arange(len(indices), device=table.device), right=True) - 1
    counts = (indices != padding) & (bags < count)
    rows, own_bags = indices[counts].long(), bags[counts]
    terms = table.index_select(0, rows)
    terms = terms if weights is None else terms * weights[counts, None]
    sizes, out = torch.bincount(own_bags, minlength=count), table.new_zeros(count, table.shape[1])
    winners = sizes.clone()
    if mode == _MAX:
        places = own_bags[:, None].expand(terms.shape)
        out = out.scatter_reduce(0, places, terms, "amax", include_self=False)
        entries = torch.where(terms == out[own_bags], torch.arange(len(rows), device=table.device)[:, None], len(rows))
        first = torch.full_like(out, len(rows), dtype=torch.int64).scatter_reduce(0, places, entries, "amin")
        winners = torch.cat([rows, rows.new_zeros(1)])[first]
    else:
        out = out.index_add(0, own_bags, terms)
        out = out / sizes.clamp_min(1)[:, None] if mode == _MEAN else out
    return out, *(each.to(indices.dtype) for each in (bags, sizes, winners))


@decomposition("_embedding_bag_backward")
def embedding_bag_backward(
    g: Tensor,
    indices: Tensor,
    offsets: Tensor,
    bags: Tensor,
    sizes: Tensor,
    winners: Tensor,
    rows: int,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    weights: Tensor | None,
    padding: int = -1,
) -> Any:
    if sparse or by_frequency:
        return NotImplemented
    if mode == _MAX:
        return g.new_zeros(rows, g.shape[1]).scatter_add(0, winners.long(), g.masked_fill(sizes[:, None] == 0, 0))
    counts = bags < len(g)
    terms = (g / sizes.clamp_min(1)[:, None] if mode == _MEAN else g)[bags[counts]]
    terms = terms if weights is None else terms * weights[counts, None]
    return embedding_backward(terms, indices[counts], rows, padding, False)


@decomposition("_embedding_bag_per_sample_weights_backward")
def bag_weights_backward(
    g: Tensor, table: Tensor, indices: Tensor, offsets: Tensor, bags: Tensor, mode: int, padding: int = -1
) -> Tensor:
    is_left_out = (indices == padding) | (bags >= len(g))
    return (g[bags.clamp_max(len(g) - 1)] * table[indices]).sum(1).masked_fill(is_left_out, 0)
