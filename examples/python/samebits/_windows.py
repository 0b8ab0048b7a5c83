"""Convolution and pooling. An image is samples x channels x 1, 2 or 3 axes of positions.

The forward passes also run on a GPU.
"""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from . import _core
from ._arrays import Array, as_array, default_context, integer_of, optional_array, require_axes, result
from ._core import Context

#: One number for all the axes of positions, or one for each.
PerAxis: TypeAlias = int | Sequence[int]
#: The same, where an axis may also have a pair: before and after.
Padding: TypeAlias = int | Sequence[int | Sequence[int]]


def per_axis(name: str, values: PerAxis, axes: int) -> list[int]:
    listed = [integer_of(name, each) for each in (values if isinstance(values, Sequence) else [values])]
    if len(listed) not in (1, axes):
        raise ValueError(f"{name} is {values}, but must have one value, or one for each of {axes} axes of positions")
    if any(abs(each) >= 2**63 for each in listed):
        raise ValueError(f"{name} is {values}, which is too large")
    return listed * (axes // len(listed))


def as_image(name: str, x: Array) -> Array:
    x = as_array(name, x)
    require_axes(name, x, 3)
    return x


def _sides(padding: Padding, axes: int) -> tuple[list[int], list[int]]:
    if isinstance(padding, str):
        raise TypeError(f"padding is {padding!r}, but must be numbers")
    pairs = [
        each if isinstance(each, Sequence) else (each, each)
        for each in (padding if isinstance(padding, Sequence) else [padding])
    ]
    if any(len(each) != 2 for each in pairs):
        raise ValueError(f"padding is {padding}, but an axis must have a number or a pair")
    return per_axis("padding", [each[0] for each in pairs], axes), per_axis(
        "padding", [each[1] for each in pairs], axes
    )


def _convolution_form(
    x: Array, stride: PerAxis, padding: Padding, dilation: PerAxis, groups: int, transposed: bool
) -> "_core._ConvolutionForm":
    axes = x.ndim - 2
    return (
        per_axis("stride", stride, axes),
        *_sides(padding, axes),
        per_axis("dilation", dilation, axes),
        integer_of("groups", groups),
        bool(transposed),
    )


def convolution(
    x: Array,
    weight: Array,
    bias: Array = None,
    *,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    transposed: bool = False,
    output_padding: PerAxis = 0,
    method: Literal["blocked", "exact"] = "blocked",
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """With PyTorch's shapes and options. The weight of a float32 layer may be 16-bit."""
    x, weight = as_image("x", x), as_image("weight", weight)
    form = _convolution_form(x, stride, padding, dilation, groups, transposed)
    more = [0, 0, *per_axis("output_padding", output_padding, x.ndim - 2)]
    shape = [size + added for size, added in zip(_core.convolved_shape(x.shape, weight.shape, form), more, strict=True)]
    if min(shape) < 0:
        raise ValueError(f"the padding leaves the result the shape {tuple(shape)}")
    out = result(x, shape, out)
    _core.convolution(ctx or default_context(), x, weight, optional_array("bias", bias), form, method, out)
    return out


def convolution_backward(
    x: Array,
    weight: Array,
    dy: Array,
    *,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
    transposed: bool = False,
    ctx: Context | None = None,
) -> tuple[Array, Array, Array]:
    """The gradients of `x`, the weight and the bias. The last two are this batch's, in the `blocked` order."""
    x, weight, dy = as_image("x", x), as_image("weight", weight), as_image("dy", dy)
    gradients = result(x, x.shape), result(x, weight.shape), result(x, dy.shape[1:2])
    _core.convolution_backward(
        ctx or default_context(),
        x,
        weight,
        dy,
        _convolution_form(x, stride, padding, dilation, groups, transposed),
        *gradients,
    )
    return gradients


def _pooling_form(
    x: Array,
    size: PerAxis,
    stride: PerAxis | None,
    padding: Padding,
    dilation: PerAxis,
    round_up: bool,
    count_padding: bool,
) -> "_core._PoolingForm":
    axes = x.ndim - 2
    return (
        per_axis("size", size, axes),
        per_axis("stride", size if stride is None else stride, axes),
        *_sides(padding, axes),
        per_axis("dilation", dilation, axes),
        bool(round_up),
        bool(count_padding),
    )


def _pool(
    x: Array, averages: bool, form: "_core._PoolingForm | None", shape: Sequence[int], out: Array, ctx: Context | None
) -> Array:
    out = result(x, shape, out)
    _core.pool(ctx or default_context(), x, averages, form, out)
    return out


def _pool_backward(
    x: Array, dy: Array, averages: bool, form: "_core._PoolingForm | None", ctx: Context | None
) -> Array:
    dx = result(x, x.shape)
    _core.pool_backward(ctx or default_context(), x, as_array("dy", dy), averages, form, dx)
    return dx


def max_pool(
    x: Array,
    size: PerAxis,
    *,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    round_up: bool = False,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """The stride is `size` by default. `round_up` is PyTorch's `ceil_mode`."""
    x = as_image("x", x)
    form = _pooling_form(x, size, stride, padding, dilation, round_up, False)
    return _pool(x, False, form, _core.pooled_shape(x.shape, form), out, ctx)


def max_pool_backward(
    x: Array,
    dy: Array,
    size: PerAxis,
    *,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    round_up: bool = False,
    ctx: Context | None = None,
) -> Array:
    """The gradient of `x`. Of equal values, the earlier gets it."""
    x = as_image("x", x)
    return _pool_backward(x, dy, False, _pooling_form(x, size, stride, padding, dilation, round_up, False), ctx)


def average_pool(
    x: Array,
    size: PerAxis,
    *,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    round_up: bool = False,
    count_padding: bool = True,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """As `max_pool`. `count_padding` is PyTorch's `count_include_pad`."""
    x = as_image("x", x)
    form = _pooling_form(x, size, stride, padding, dilation, round_up, count_padding)
    return _pool(x, True, form, _core.pooled_shape(x.shape, form), out, ctx)


def average_pool_backward(
    x: Array,
    dy: Array,
    size: PerAxis,
    *,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    round_up: bool = False,
    count_padding: bool = True,
    ctx: Context | None = None,
) -> Array:
    """The gradient of `x`, whose values are not read."""
    x = as_image("x", x)
    return _pool_backward(x, dy, True, _pooling_form(x, size, stride, padding, dilation, round_up, count_padding), ctx)


def adaptive_max_pool(x: Array, size: PerAxis, *, out: Array = None, ctx: Context | None = None) -> Array:
    """To `size` positions."""
    x = as_image("x", x)
    return _pool(x, False, None, (*x.shape[:2], *per_axis("size", size, x.ndim - 2)), out, ctx)


def adaptive_max_pool_backward(x: Array, dy: Array, *, ctx: Context | None = None) -> Array:
    """The gradient of `x`."""
    return _pool_backward(as_image("x", x), dy, False, None, ctx)


def adaptive_average_pool(x: Array, size: PerAxis, *, out: Array = None, ctx: Context | None = None) -> Array:
    """To `size` positions."""
    x = as_image("x", x)
    return _pool(x, True, None, (*x.shape[:2], *per_axis("size", size, x.ndim - 2)), out, ctx)


def adaptive_average_pool_backward(x: Array, dy: Array, *, ctx: Context | None = None) -> Array:
    """The gradient of `x`, whose values are not read."""
    return _pool_backward(as_image("x", x), dy, True, None, ctx)
