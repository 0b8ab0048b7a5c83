"""Pooling, in PyTorch's terms."""

from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._windows import PerAxis, per_axis
from ._autograd import is_tracked, record
from ._dtypes import FLOATS
from ._handlers import covers
from ._kernels import context, has_back_end
from ._layouts import image_for
from ._policy import current


def window_of(
    axes: int, size: PerAxis, stride: Any, padding: PerAxis, dilation: PerAxis, round_up: bool, count_padding: bool
) -> "_core._PoolingForm":
    sizes, sides = per_axis("kernel_size", size, axes), per_axis("padding", padding, axes)
    if any(2 * side > length for side, length in zip(sides, sizes, strict=True)):
        raise ValueError(f"the padding is {padding}, but may be at most half of the kernel")
    strides = per_axis("stride", stride or size, axes)
    return sizes, strides, sides, sides, per_axis("dilation", dilation, axes), bool(round_up), bool(count_padding)


def with_samples(x: Tensor, axes: int) -> Tensor:
    if x.dim() not in (axes + 1, axes + 2):
        raise ValueError(f"the input has the shape {tuple(x.shape)}, but needs {axes + 1} or {axes + 2} axes")
    return x if x.dim() == axes + 2 else x[None]


def pool(x: Tensor, averages: bool, window: "_core._PoolingForm") -> Tensor:
    images = with_samples(x, len(window[0]))
    shape = _core.pooled_shape(images.shape, window)
    if 0 in shape[1:]:
        raise ValueError(f"the input, {tuple(x.shape)}, is smaller than the kernel")
    out = image_for(shape[-x.dim() :], x)
    _core.pool(context(), images, averages, window, out.view(shape) if images is not x else out)
    return out


@covers("max_pool2d")
def max_pool2d(
    input: Tensor,
    kernel_size: PerAxis,
    stride: Any = None,
    padding: PerAxis = 0,
    dilation: PerAxis = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """It needs no indices, which take PyTorch most of the time."""
    if return_indices or input.dtype not in FLOATS or not has_back_end(input):
        return NotImplemented
    if is_tracked(input) and current.block is None:
        return NotImplemented
    window = window_of(2, kernel_size, stride, padding, dilation, ceil_mode, False)

    def rule(g: Tensor, x: Tensor) -> tuple[Tensor]:
        dx = image_for(x.shape, x)
        _core.pool_backward(context(), with_samples(x, 2), with_samples(g, 2), False, window, with_samples(dx, 2))
        return (dx,)

    def plain(x: Tensor) -> Tensor:
        return torch.max_pool2d(x, window[0], window[1], window[2], window[4], ceil_mode)

    return record(pool(input, False, window), (input,), rule, plain, (input,))
