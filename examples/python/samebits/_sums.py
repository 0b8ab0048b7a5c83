"""Sums and statistics. A result depends on its values, their order and the method, and not on the layout."""

from typing import Literal, TypeAlias

from . import _core
from ._arrays import Array, Axes, as_array, axis_bits, checked_axes, default_context, require_axes, result
from ._core import Context

Method: TypeAlias = Literal["pairwise", "kahan", "exact"]


@_core.with_short_way
def _reduce(
    name: str, x: Array, axis: Axes, method: str, out: Array, ctx: Context | None, correction: int = 0
) -> Array:
    x = as_array("x", x)
    axes = checked_axes(axis, x.ndim)
    out = result(x, [size for each, size in enumerate(x.shape) if each not in axes], out, integers=name == "argmax")
    _core.reduce(ctx or default_context(), name, method, x, None, axis_bits(axes), correction, out)
    return out


def sum(
    x: Array, axis: Axes = None, *, method: Method = "pairwise", out: Array = None, ctx: Context | None = None
) -> Array:
    """Several axes are summed one at a time, the last one first. Under "exact" the result is rounded once."""
    return _reduce("sum", x, axis, method, out, ctx)


def mean(
    x: Array, axis: Axes = None, *, method: Method = "pairwise", out: Array = None, ctx: Context | None = None
) -> Array:
    """`sum` over the count, or under "exact" the real mean, rounded once. NaN for no values."""
    return _reduce("mean", x, axis, method, out, ctx)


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


@_core.with_short_way
def _dot(x: Array, y: Array, method: str, out: Array, ctx: Context | None) -> Array:
    x = as_array("x", x)
    require_axes("x", x, 1)
    out = result(x, x.shape[:-1], out)
    _core.reduce(ctx or default_context(), "dot", method, x, as_array("y", y), 1 << (x.ndim - 1), 0, out)
    return out


def dot(
    x: Array,
    y: Array,
    *,
    method: Method | Literal["blocked"] = "pairwise",
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """Along the last axis of two arrays of one shape. "blocked" gives the bits of that element of `matmul`."""
    return _dot(x, y, method, out, ctx)


def digest(x: Array) -> int:
    """64 bits that depend on every bit of `x` and on its logical order, as `samebits::digest` in C++."""
    return _core.digest(as_array("x", x))
