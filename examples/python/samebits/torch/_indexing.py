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
from ._gradient_sums import summed_terms, unbroadcast
from ._handlers import HANDLERS, covers
from ._kernels import context, rows_of
from ._parameter_gradients import leaf_behind
from ._policy import in_force
from ._shared_tensors import SamplesEnter, is_parameter, is_shared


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
        SamplesEnter.BY_DATA if out.shape == input.shape else SamplesEnter.BY_SPREADING,
    )


@covers("expand_as")
def expand_as(input: Tensor, other: Tensor) -> Any:
    return expand(input, other.shape)


@covers("broadcast_tensors")
def broadcast_tensors(*tensors: Any) -> Any:
    tensors = tensors if isinstance(tensors[0], Tensor) else tuple(tensors[0])
    shape = torch.broadcast_shapes(*(x.shape for x in tensors))
    return tuple(x if x.shape == shape else expand(x, shape) for x in tensors)


def _cover_joining(name: str) -> None:
    def handler(tensors: Sequence[Tensor], *args: Any, **options: Any) -> Any:
        # A parameter may be there once for each sample, and autograd would round the sum of its parts.
        parts = [expand(x, x.shape) if is_tracked(x) and is_parameter(x) else x for x in tensors]
        return getattr(torch, name)(parts, *args, **options)

    HANDLERS[name] = handler


for _name in ("cat", "concat", "concatenate", "stack", "hstack", "vstack"):
    _cover_joining(_name)


def _gather(name: str, source: Tensor, pick: Callable[[Tensor], Tensor]) -> Any:
    """`pick` on the elements' numbers shows where each element of the result came from."""
    if not is_tracked(source):
        return pick(source)
    require_float(name, source)
    places = pick(torch.arange(source.numel(), device=source.device).view(source.shape)).reshape(-1)

    def rule(g: Tensor) -> Sequence[Tensor | None]:
        if leaf_behind(source) is not None:
            terms = places.contiguous(), g.reshape(-1, 1)
            return summed_terms([source], name, lambda sums: sums.add_rows(context(), *terms), [(source.numel(), 1)])
        gradient = g.new_zeros(source.numel())
        if len(places.unique()) == len(places):
            return (gradient.index_copy_(0, places, g.reshape(-1)).view(source.shape),)
        rows = _batch.rows()
        if is_shared(source) or (rows is not None and rows.is_split and rows.axis_in(source.shape) is None):
            in_force().refuse(
                f"the backward pass of {name} where it repeats an element of a computed tensor that the samples share",
                "Index the parameter before you compute with it, or train under samebits.torch.enable()",
            )
        _core.indexed(context(), "scatter_add", g.reshape(-1), 0, places, None, gradient)
        return (gradient.view(source.shape),)

    return record(pick(source.detach()), (source,), rule, pick, (), SamplesEnter.BY_SPREADING)


def _cover_gather(name: str) -> None:
    def handler(input: Tensor, *args: Any, **options: Any) -> Any:
        return _gather(name, input, lambda x: getattr(x, name)(*args, **options))

    HANDLERS[name] = handler


for _name in ("index_select", "gather", "take", "take_along_dim", "masked_select", "repeat", "tile"):
    _cover_gather(_name)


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
    return input[key] if _makes_view(key) else _gather("indexing", input, lambda x: x[key])


@covers("__setitem__")
def setitem(input: Tensor, key: Any, value: Any) -> Any:
    if not _makes_view(key):
        return NotImplemented
    if is_tracked(value) and value.numel() != input[key].numel():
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
        return summed_terms([weight], "the table of embedding", lambda sums: sums.add_rows(context(), *terms), [matrix])

    return record(
        torch.embedding(weight.detach(), indices),
        (weight,),
        rule,
        lambda table: torch.embedding(table, indices, padding_idx),
        (indices,),
        SamplesEnter.BY_SPREADING,
    )
