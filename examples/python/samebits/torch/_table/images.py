"""Convolution, average pooling and resampling."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from ... import _core
from .. import _convolution, _pooling
from .._arithmetic import mul
from .._kernels import context
from .._layouts import image_for
from .._pooling import window_of, with_samples
from .registry import kernel

kernel("convolution", runs_on_gpu=True)(_convolution.convolution)
kernel("_convolution _convolution.deprecated", runs_on_gpu=True)(lambda *args: _convolution.convolution(*args[:9]))


@kernel("convolution_backward")
def convolution_backward(
    g: Tensor,
    x: Tensor,
    weight: Tensor,
    bias_sizes: object,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: object,
    groups: int,
    wanted: Sequence[bool],
) -> tuple[Tensor | None, ...]:
    dx = image_for(x.shape, x, weight) if wanted[0] else None
    d_weight = image_for(weight.shape, x, weight) if wanted[1] or wanted[2] else None
    d_bias = x.new_empty(g.shape[1]) if wanted[2] else None
    form = _convolution.form_of(x, stride, padding, dilation, transposed, groups)
    _core.convolution_backward(context(), x, weight, g, form, dx, d_weight, d_bias)
    return dx, d_weight if wanted[1] else None, d_bias


def _unpooled(g: Tensor, x: Tensor, axes: int, window: "_core._PoolingForm | None") -> Tensor:
    dx = image_for(x.shape, x)
    _core.pool_backward(context(), with_samples(x, axes), with_samples(g, axes), True, window, with_samples(dx, axes))
    return dx


def _rescaled(y: Tensor, x: Tensor, window: "_core._PoolingForm", divisor: int | None) -> Any:
    """From an average over the window, with its padding, to a sum over `divisor`."""
    if divisor is None:
        return y
    if divisor == 0:
        raise ValueError("the divisor is 0")
    sizes, strides, sides = window[:3]
    for axis, (size, stride, side) in enumerate(zip(sizes, strides, sides, strict=True), -len(sizes)):
        counts = [min(size, x.shape[axis] + 2 * side - place * stride) for place in range(y.shape[axis])]
        y = mul(y, y.new_tensor(counts).view(-1, *[1] * (-1 - axis)))
    return mul(y, 1 / divisor)


def _cover_averages(axes: int) -> None:
    def window(size: Any, stride: Any, padding: Any, round_up: bool, counts_padding: bool, divisor: Any) -> Any:
        return window_of(axes, size, stride, padding, 1, round_up, counts_padding or divisor is not None)

    @kernel(f"avg_pool{axes}d", runs_on_gpu=True)
    def average(
        x: Tensor,
        size: Sequence[int],
        stride: Sequence[int] = (),
        padding: Any = 0,
        round_up: bool = False,
        counts_padding: bool = True,
        divisor: int | None = None,
    ) -> Any:
        form = window(size, stride, padding, round_up, counts_padding, divisor)
        return _rescaled(_pooling.pool(x, True, form), x, form, divisor)

    @kernel(f"avg_pool{axes}d_backward")
    def average_backward(g: Tensor, x: Tensor, *settings: Any) -> Tensor:
        form = window(*settings)
        return _unpooled(_rescaled(g, x, form, settings[-1]), x, axes, form)

    @kernel(f"_adaptive_avg_pool{axes}d", runs_on_gpu=True)
    def adaptive(x: Tensor, size: Sequence[int]) -> Tensor:
        shape = (*x.shape[:-axes], *size)
        out = image_for(shape, x) if axes == 2 else x.new_empty(shape)
        _core.pool(context(), with_samples(x, axes), True, None, with_samples(out, axes))
        return out

    kernel(f"_adaptive_avg_pool{axes}d_backward")(lambda g, x: _unpooled(g, x, axes, None))


_cover_averages(2)
_cover_averages(3)

# The library's numbers.
_NEAREST, _LINEAR, _CUBIC = 0, 2, 3


def _cover_resizing(name: str, mode: int, antialias: bool = False) -> None:
    def resized(x: Tensor, backwards: bool, shape: Sequence[int], corners: bool, scales: Sequence[Any]) -> Tensor:
        given = [] if corners or not any(scales) else list(scales)
        if given and (len(given) != x.dim() - 2 or not all(given)):
            raise ValueError("there is a scale for some of the axes alone")
        out = image_for(shape, x)
        _core.resize(context(), x, backwards, mode, corners, antialias, given, out)
        return out

    kernel(name)(lambda x, size, corners, *scales: resized(x, False, (*x.shape[:2], *size), corners, scales))
    kernel(f"{name}_backward")(lambda g, _, shape, corners, *scales: resized(g, True, shape, corners, scales))


for _name in ("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"):
    _cover_resizing(_name, _LINEAR)
_cover_resizing("upsample_bicubic2d", _CUBIC)
_cover_resizing("_upsample_bilinear2d_aa", _LINEAR, antialias=True)
_cover_resizing("_upsample_bicubic2d_aa", _CUBIC, antialias=True)


def _sampling(mode: int, padding: int, corners: bool) -> tuple[int, int, bool]:
    return (_LINEAR, _NEAREST, _CUBIC)[mode], padding, corners


@kernel("grid_sampler_2d grid_sampler_3d")
def grid_sample(x: Tensor, grid: Tensor, *settings: Any) -> Tensor:
    out = x.new_empty((*x.shape[:2], *grid.shape[1:-1]))
    _core.grid_sample(context(), x, grid, _sampling(*settings), out)
    return out


@kernel("grid_sampler_2d_backward grid_sampler_3d_backward")
def grid_sample_backward(g: Tensor, x: Tensor, grid: Tensor, *settings: Any) -> tuple[Tensor, Tensor]:
    gradients = x.new_empty(x.shape), x.new_empty(grid.shape)
    _core.grid_sample_backward(context(), x, grid, g, _sampling(*settings[:3]), *gradients)
    return gradients
