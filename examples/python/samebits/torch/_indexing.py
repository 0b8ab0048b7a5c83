"""Operations that only copy forwards, but may sum backwards."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _core
from . import _batch
from ._autograd import is_tracked, record
from ._dtypes import require_float
from ._gradient_sums import kept_terms, summed_terms, unbroadcast
from ._gradient_totals import is_zeros
from ._handlers import HANDLERS, covers
from ._kernels import context, rows_of
from ._parameter_gradients import leaf_behind
from ._penalties import note_addends
from ._policy import current, in_force
from ._shared_tensors import SamplesEnter, has_no_rows, is_in_shared_graph, is_of_weights, is_parameter, is_shared


def _makes_rows(before: torch.Size, after: torch.Size) -> bool:
    """Whether expanding gives each sample a copy. `normalize` expands too, within a weight."""
    rows = _batch.rows()
    axis = 0 if rows is None or rows.owners else rows.axis_in(after)
    if axis is None or not after:
        return False
    is_alone = rows is not None and len(rows.ids) == after[axis] == 1
    return is_alone or len(before) < len(after) - axis or before[axis - len(after)] != after[axis]


@covers("expand", "broadcast_to")
def expand(input: Tensor, *sizes: Any, size: Any = None, implicit: bool = False) -> Any:
    out = input.detach() if is_tracked(input) else input
    out = out.expand(*sizes) if size is None else out.expand(size)
    shape = out.shape
    return record(
        out,
        (input,),
        lambda g: (unbroadcast(input, g),),
        lambda x: x.expand(shape),
        (),
        SamplesEnter.BY_SPREADING if _makes_rows(input.shape, shape) else SamplesEnter.BY_DATA,
    )


@covers("expand_as")
def expand_as(input: Tensor, other: Tensor) -> Any:
    return expand(input, other.shape)


@covers("broadcast_tensors")
def broadcast_tensors(*tensors: Any) -> Any:
    tensors = tensors if isinstance(tensors[0], Tensor) else tuple(tensors[0])
    shape = torch.broadcast_shapes(*(x.shape for x in tensors))
    return tuple(x if x.shape == shape else expand(x, shape) for x in tensors)


def _for_each_sample(x: Tensor) -> Any:
    """One of the copies of a shared tensor."""
    return record(x.detach(), (x,), lambda g: (kept_terms(x, g, None, []),), torch.clone, (), SamplesEnter.BY_SPREADING)


def _cover_joining(name: str) -> None:
    def handler(tensors: Sequence[Tensor], *args: Any, **options: Any) -> Any:
        # A parameter may be there once for each sample, and autograd would round the sum of its parts.
        parts = [expand(x, x.shape) if is_tracked(x) and is_parameter(x) else x for x in tensors]
        rows = _batch.rows()
        if rows is None or not is_tracked(*tensors):
            return getattr(torch, name)(parts, *args, **options)
        first = tensors[0]
        if len(tensors) == len(rows.ids) and all(x is first for x in parts) and is_shared(first):
            parts = [_for_each_sample(first) for _ in tensors]
        out = getattr(torch, name)(parts, *args, **options)
        if out.dim() > 1 or first.dim() > 0:
            return out
        # Of numbers, which may be losses and penalties.
        given = list(tensors)

        def rule(g: Tensor) -> tuple[Tensor]:
            note_addends(given, g)
            return (g,)

        return record(out.detach(), (out,), rule, torch.clone)

    HANDLERS[name] = handler


for _name in ("cat", "concat", "concatenate", "stack", "hstack", "vstack"):
    _cover_joining(_name)


def _has_repeats(places: Tensor, size: int) -> bool:
    if len(places) > size:
        return True
    return int(places.new_zeros(size, dtype=torch.bool).index_fill_(0, places, True).count_nonzero()) < len(places)


def _is_for_all_samples(source: Tensor, g: Tensor, has_repeats: bool) -> bool:
    """Whether a computed tensor that is indexed has no rows of the samples' own."""
    if current.block is None:
        return False
    rows = _batch.rows()
    if (has_repeats or rows is not None) and is_shared(source):
        return True
    if rows is None or not rows.is_split or rows.owners or rows.axis_in(source.shape) is not None:
        return False
    if current.sample_rows is not None or is_in_shared_graph() or is_zeros(g):
        return False
    what = f"a computed tensor of the shape {tuple(source.shape)}, which has no row for each sample"
    cure = "For nodes or tokens, give samebits.torch.batch their rows. For a table, index before you compute"
    if has_repeats:
        in_force().refuse(f"the backward pass of indexing that repeats an element of {what}", cure)
    elif has_no_rows(source, len(rows.ids)):
        in_force().warn_once(
            "indexed table", f"the bits of a gradient depend on the split where {what}, is indexed", cure + "."
        )
    return False


def _gather_rows(source: Tensor, indices: Tensor) -> Any:
    """`source[indices]` for a vector of rows, as graph layers have it, with no number for each element."""
    require_float("index_select", source)
    out = source.detach().index_select(0, indices)
    matrix = len(source), source.shape[1:].numel()

    def rule(g: Tensor, indices: Tensor) -> Sequence[Tensor | None]:
        places, terms = indices.long().contiguous(), g.reshape(len(g), matrix[1])
        has_repeats = _has_repeats(places, len(source))
        if leaf_behind(source) is not None or _is_for_all_samples(source, g, has_repeats):
            return summed_terms([source], lambda sums: sums.add_rows(context(), places, terms), [matrix])
        gradient = g.new_zeros(matrix)
        if has_repeats:
            _core.scatter_add(context(), terms, 0, places, gradient)
        else:
            gradient.index_copy_(0, places, terms)
        return (gradient.view(source.shape),)

    kept = indices.clone()
    return record(
        out, (source,), lambda g: rule(g, kept), lambda x: x.index_select(0, kept), (), SamplesEnter.BY_SPREADING
    )


def _picks_rows(source: Tensor, indices: object) -> bool:
    return (
        is_tracked(source)
        and source.dim() > 0
        and source.is_cpu
        and isinstance(indices, Tensor)
        and indices.dim() == 1
        and indices.dtype in (torch.int64, torch.int32)
    )


def _gather(name: str, source: Tensor, pick: Callable[[Tensor], Tensor]) -> Any:
    """`pick` on the elements' numbers shows where each element of the result came from."""
    if not is_tracked(source):
        return pick(source)
    require_float(name, source)
    places = pick(torch.arange(source.numel(), device=source.device).view(source.shape)).reshape(-1)

    def as_terms(g: Tensor) -> Sequence[Tensor | None]:
        terms = places.contiguous(), g.reshape(-1, 1)
        return summed_terms([source], lambda sums: sums.add_rows(context(), *terms), [(source.numel(), 1)])

    def rule(g: Tensor) -> Sequence[Tensor | None]:
        if leaf_behind(source) is not None:
            return as_terms(g)
        if _is_for_all_samples(source, g, has_repeats := _has_repeats(places, source.numel())):
            return as_terms(g)
        gradient = g.new_zeros(source.numel())
        if has_repeats:
            _core.scatter_add(context(), g.reshape(-1), 0, places, gradient)
        else:
            gradient.index_copy_(0, places, g.reshape(-1))
        return (gradient.view(source.shape),)

    return record(pick(source.detach()), (source,), rule, pick, (), SamplesEnter.BY_SPREADING)


def _cover_gather(name: str) -> None:
    def handler(input: Tensor, *args: Any, **options: Any) -> Any:
        return _gather(name, input, lambda x: getattr(x, name)(*args, **options))

    HANDLERS[name] = handler


for _name in ("gather", "take", "take_along_dim", "masked_select", "tile"):
    _cover_gather(_name)


@covers("repeat")
def repeat(input: Tensor, *sizes: Any, **options: Any) -> Any:
    """Where it repeats only axes of one element, as for a class token, it is `expand` and a copy."""
    times = list(sizes[0] if len(sizes) == 1 and isinstance(sizes[0], Sequence) else sizes)
    shape = [1] * (len(times) - input.dim()) + list(input.shape)
    is_usual = len(times) == len(shape) and all(type(each) is int and each >= 0 for each in times)
    if (
        is_usual
        and is_tracked(input)
        and not is_parameter(input)
        and all(1 in pair for pair in zip(times, shape, strict=True))
    ):
        require_float("repeat", input)
        wide = expand(input, [a * b for a, b in zip(times, shape, strict=True)])
        return wide.clone(memory_format=torch.contiguous_format)
    return _gather("repeat", input, lambda x: x.repeat(*sizes, **options))


@covers("index_select")
def index_select(input: Tensor, dim: int, index: Tensor) -> Any:
    if _picks_rows(input, index) and dim in (0, -input.dim()):
        return _gather_rows(input, index)
    return _gather("index_select", input, lambda x: x.index_select(dim, index))


@covers("repeat_interleave")
def repeat_interleave(input: Tensor, *args: Any, **options: Any) -> Any:
    return _gather("repeat_interleave", input, lambda x: torch.repeat_interleave(x, *args, **options))


def _makes_view(key: Any) -> bool:
    return all(
        each is None or each is ... or type(each) in (int, slice) or isinstance(each, np.integer)
        for each in (key if type(key) is tuple else (key,))
    )


@covers("__getitem__")
def getitem(input: Tensor, key: Any) -> Any:
    if _makes_view(key):
        return input[key]
    if _picks_rows(input, key) and input.is_contiguous() and bool(((key >= 0) & (key < len(input))).all()):
        return _gather_rows(input, key)
    return _gather("indexing", input, lambda x: x[key])


@covers("__setitem__")
def setitem(input: Tensor, key: Any, value: Any) -> Any:
    if not _makes_view(key):
        return NotImplemented
    is_alone = (rows := _batch.rows()) is not None and rows.is_split and len(rows.ids) == 1
    if is_tracked(value) and (
        value.numel() != input[key].numel() or (is_alone and value.dim() <= input[key].dim() and is_of_weights(value))
    ):
        value = expand(value, input[key].shape)
    input[key] = value
    return None


@covers("embedding")
def embedding(
    weight: Tensor, indices: Tensor, padding_idx: int = -1, scale_grad_by_freq: bool = False, sparse: bool = False
) -> Any:
    if not is_tracked(weight):
        return torch.embedding(weight, indices)
    if scale_grad_by_freq or sparse:
        return NotImplemented
    require_float("embedding", weight)

    def rule(g: Tensor, indices: Tensor) -> Sequence[Tensor | None]:
        learns = indices.reshape(-1) != padding_idx
        terms = indices.reshape(-1)[learns].long(), rows_of(g)[learns]
        matrix = (weight.shape[0], weight.shape[1])
        return summed_terms([weight], lambda sums: sums.add_rows(context(), *terms), [matrix])

    return record(
        torch.embedding(weight.detach(), indices),
        (weight,),
        rule,
        lambda table: torch.embedding(table, indices, padding_idx),
        (indices,),
        SamplesEnter.BY_SPREADING,
    )
