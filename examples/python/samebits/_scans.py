"""Cumulative sums, gathers, scatters and segments. Every sum is exact, and is rounded once.

`indices` is a vector with an index for each slice along `axis`, such as each row of a matrix. Or it has the axes of the
values, with an index for each element, and broadcasts as in `numpy.take_along_axis`. No index may be negative.

`scatter_add`, and `cumsum` without `carried`, also run on a GPU.
"""

import numpy as np

from . import _core
from ._arrays import (
    Array,
    as_array,
    checked_axes,
    default_context,
    integer_of,
    integers_beside,
    integers_of,
    is_on_gpu,
    result,
)
from ._core import CarriedSum, Context


def cumsum(
    x: Array,
    axis: int = -1,
    *,
    reverse: bool = False,
    carried: CarriedSum | None = None,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """The exact sum of each prefix, or with `reverse` of each suffix. `out` may be `x`.

    With `carried`, `x` is the next piece of a vector, and the results have the bits of one call on all the pieces.
    """
    x = as_array("x", x)
    (axis,) = checked_axes(integer_of("axis", axis), x.ndim)
    out = result(x, x.shape, out)
    if carried is None:
        _core.cumsum(ctx or default_context(), x, axis, reverse, out)
    elif isinstance(carried, CarriedSum):
        _core.cumsum_piece(ctx or default_context(), x, carried, reverse, out)
    else:
        raise TypeError(f"carried is a {type(carried).__name__}, but must be a samebits.CarriedSum")
    return out


def _indices_of(indices: Array) -> Array:
    is_elsewhere = is_on_gpu(indices)
    found = indices if is_elsewhere else np.asarray(indices)
    if found.ndim == 0:
        raise ValueError("indices is a single value, but needs at least 1 axis")
    if is_elsewhere or found.dtype == np.int64:
        return found
    # A copy would hide that they repeat along an axis, which lets whole rows be added at once.
    return np.broadcast_to(integers_of("indices", _unrepeated(found)), found.shape)


def _unrepeated(x: Array) -> Array:
    return x[tuple(slice(1) if stride == 0 else slice(None) for stride in x.strides)]


def _along(name: str, x: Array, indices: Array, size: int | None, axis: int, out: Array, ctx: Context | None) -> Array:
    """The result has the shape of `x`, but along the axis `size`, or else the size of the indices."""
    x, indices = as_array("x", x), _indices_of(indices)
    (axis,) = checked_axes(integer_of("axis", axis), x.ndim)
    if indices.ndim not in (1, x.ndim):
        raise ValueError(f"indices has {indices.ndim} axes, but must have one, or the {x.ndim} of x")
    if size is None:
        size = indices.shape[axis if indices.ndim > 1 else 0]
    out = result(x, (*x.shape[:axis], size, *x.shape[axis + 1 :]), out)
    _core.indexed(ctx or default_context(), name, x, axis, indices, None, out)
    return out


def _checked_count(count: int) -> int:
    if integer_of("count", count) < 0:
        raise ValueError(f"count is {count}, but must not be negative")
    return integer_of("count", count)


def gather(x: Array, indices: Array, axis: int = 0, *, out: Array = None, ctx: Context | None = None) -> Array:
    """`out[k] = x[indices[k]]` along the axis. It copies, so every bit stays."""
    return _along("gather", x, indices, None, axis, out, ctx)


def scatter_add(y: Array, indices: Array, x: Array, axis: int = 0, *, ctx: Context | None = None) -> Array:
    """Adds each `x[k]` to `y[indices[k]]` in place, and returns `y`. The order of the entries changes no bit."""
    x, y = as_array("x", x), as_array("y", y)
    (axis,) = checked_axes(integer_of("axis", axis), x.ndim)
    places = integers_beside(x, _indices_of(indices))
    _core.scatter_add(ctx or default_context(), x, axis, places, result(y, y.shape, y))
    return y


def segment_sum(
    x: Array, indices: Array, count: int, axis: int = 0, *, out: Array = None, ctx: Context | None = None
) -> Array:
    """For each index below `count`, the exact sum of the entries that have it, or 0 for none."""
    return _along("segment_sum", x, indices, _checked_count(count), axis, out, ctx)


def segment_mean(
    x: Array, indices: Array, count: int, axis: int = 0, *, out: Array = None, ctx: Context | None = None
) -> Array:
    """Likewise their real mean, rounded once, or 0 for none."""
    return _along("segment_mean", x, indices, _checked_count(count), axis, out, ctx)


def segment_max(
    x: Array, indices: Array, count: int, axis: int = 0, *, out: Array = None, ctx: Context | None = None
) -> Array:
    """Likewise the largest, NaN if one is NaN, or 0 for none."""
    return _along("segment_max", x, indices, _checked_count(count), axis, out, ctx)


def segment_min(
    x: Array, indices: Array, count: int, axis: int = 0, *, out: Array = None, ctx: Context | None = None
) -> Array:
    """Likewise the smallest."""
    return _along("segment_min", x, indices, _checked_count(count), axis, out, ctx)
