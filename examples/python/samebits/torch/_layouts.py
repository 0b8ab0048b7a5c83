"""The layout of a result. It is PyTorch's, because models count on that when they call `view`."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from ._private import broadcast_shapes, memory_format_of

_Sizes = tuple[int, ...]


def result_for(inputs: Sequence[Tensor | float], operands: Sequence[Tensor | float] = ()) -> Tensor:
    """Empty, with the shape that the inputs broadcast to, and their order of strides or else that of `operands`."""
    like: Tensor | None = None
    is_contiguous = True
    for each in inputs:
        if not isinstance(each, Tensor):
            continue
        if like is None:
            like, shape = each, each.shape
        elif each.shape != shape:
            shape = broadcast_shapes(shape, each.shape)
        is_contiguous = is_contiguous and each.is_contiguous()
    assert like is not None
    if is_contiguous:
        return like.new_empty(shape)
    layouts = tuple((each.shape, each.stride()) for each in operands or inputs if isinstance(each, Tensor))
    return like.new_empty_strided(shape, _result_strides(shape, layouts))


def laid_out_like(result: Tensor, operands: Sequence[Tensor]) -> Tensor:
    """The same values, as the result of an elementwise operation on the operands."""
    strides = _result_strides(result.shape, tuple((each.shape, each.stride()) for each in operands))
    return result.new_empty_strided(result.shape, strides).copy_(result)


def image_for(shape: Sequence[int], x: Tensor, weight: Tensor | None = None) -> Tensor:
    """Empty, and with adjacent channels if PyTorch takes `x` or the weight to have them."""
    layout = memory_format_of(x.shape, x.stride())
    if weight is not None and layout is torch.contiguous_format:
        layout = memory_format_of(weight.shape, weight.stride())
    if layout is torch.contiguous_format:
        return x.new_empty(shape)
    return torch.empty(shape, dtype=x.dtype, device=x.device, memory_format=layout)


@lru_cache(maxsize=1024)
def _result_strides(shape: _Sizes, layouts: tuple[tuple[_Sizes, _Sizes], ...]) -> _Sizes:
    """Of two axes, the first operand that moves along both says which is the inner one."""
    rank = len(shape)
    steps = [
        [0] * (rank - len(sizes))
        + [step * (size == wide) for size, step, wide in zip(sizes, strides, shape[rank - len(sizes) :], strict=True)]
        for sizes, strides in layouts
    ]

    def is_outside(a: int, b: int) -> bool | None:
        for own in steps:
            if own[a] != 0 and own[b] != 0 and (own[a] != own[b] or shape[a] > shape[b]):
                return own[a] >= own[b]
        return None

    # The operands may leave pairs open or contradict each other, so the kind of sort matters. PyTorch's inserts.
    inner_first = list(reversed(range(rank)))
    for start in range(1, rank):
        place = start
        for earlier in reversed(range(start)):
            verdict = is_outside(inner_first[earlier], inner_first[place])
            if verdict:
                inner_first[earlier], inner_first[place] = inner_first[place], inner_first[earlier]
                place = earlier
            elif verdict is not None:
                break
    result, step = [0] * rank, 1
    for axis in inner_first:
        result[axis] = step
        step *= max(shape[axis], 1)
    return tuple(result)
