"""Sums and statistics. A result depends on its values, their order and the method, and not on the layout."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias

from . import _core
from ._arrays import Array, as_array, axes_last, checked_axes, default_context, result
from ._core import Context
from ._math import add, divide

Method: TypeAlias = Literal["pairwise", "kahan", "exact"]
Axes: TypeAlias = int | Sequence[int] | None


def _reduce(
    name: str, x: Array, axis: Axes, method: str, out: Array, ctx: Context | None, correction: int = 0
) -> Array:
    """The axes are taken as one, which copies them if no stride can describe that."""
    x = as_array("x", x)
    axes = checked_axes(axis, x.ndim)
    x = axes_last(x, axes)
    kept = x.shape[: x.ndim - len(axes)]
    out = result(x, kept, out, integers=name == "argmax")
    rows = x.reshape((*kept, math.prod(x.shape[len(kept) :])))
    _core.reduce(ctx or default_context(), name, method, rows, None, correction, out)
    return out


def sum(
    x: Array, axis: Axes = None, *, method: Method = "pairwise", out: Array = None, ctx: Context | None = None
) -> Array:
    """Several axes are summed one at a time, the last one first. Under "exact" the result is rounded once."""
    x = as_array("x", x)
    axes = checked_axes(axis, x.ndim)
    while len(axes) > 1 and method != "exact":
        x = _reduce("sum", x, axes.pop(), method, None, ctx)
    return _reduce("sum", x, axes, method, out, ctx)


def mean(
    x: Array, axis: Axes = None, *, method: Method = "pairwise", out: Array = None, ctx: Context | None = None
) -> Array:
    """`sum` over the count, or under "exact" the real mean, rounded once. NaN for no values."""
    x = as_array("x", x)
    if method == "exact":
        return _reduce("mean", x, axis, method, out, ctx)
    total = sum(x, axis, method=method, out=out, ctx=ctx)
    count = math.prod(x.shape[each] for each in checked_axes(axis, x.ndim))
    # A sum is never -0, and neither is a mean.
    return add(divide(total, count, out=total, ctx=ctx), 0, out=total, ctx=ctx)


def variance(
    x: Array,
    axis: Axes = None,
    *,
    correction: int = 0,
    method: Method = "pairwise",
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """The divisor is the count minus `correction`. A large mean costs no accuracy."""
    return _reduce("variance", x, axis, method, out, ctx, correction)


def norm2(
    x: Array, axis: Axes = None, *, method: Method = "pairwise", out: Array = None, ctx: Context | None = None
) -> Array:
    """The Euclidean norm. Squares that would overflow or underflow do no harm."""
    return _reduce("norm2", x, axis, method, out, ctx)


def logsumexp(x: Array, axis: Axes = None, *, out: Array = None, ctx: Context | None = None) -> Array:
    """log(sum(exp(x))), without overflow."""
    return _reduce("logsumexp", x, axis, "", out, ctx)


def argmax(x: Array, axis: int | None = None, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The int64 index of the first NaN, or else of the first largest value."""
    return _reduce("argmax", x, axis, "", out, ctx)


def dot(
    x: Array,
    y: Array,
    *,
    method: Method | Literal["blocked"] = "pairwise",
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """Along the last axis of two arrays of one shape. "blocked" gives the bits of that element of `matmul`."""
    x = as_array("x", x)
    out = result(x, x.shape[:-1], out)
    _core.reduce(ctx or default_context(), "dot", method, x, as_array("y", y), 0, out)
    return out


def digest(x: Array) -> int:
    """64 bits that depend on every bit of `x` and on its logical order, as `samebits::digest` in C++."""
    return _core.digest(as_array("x", x))
