"""Sorting, on the CPU. NaN is the largest value, the two zeros are equal, and of equal values the earlier is first."""

from . import _core
from ._arrays import Array, as_array, checked_axes, default_context, integer_of, pair_of, result
from ._core import Context


def _checked_axis(axis: int, x: Array) -> int:
    return checked_axes(integer_of("axis", axis), x.ndim)[0]


def sort(x: Array, axis: int = -1, *, descending: bool = False, out: Array = None, ctx: Context | None = None) -> Array:
    """The values in order, each with all its bits. `out` may be `x`."""
    x = as_array("x", x)
    out = result(x, x.shape, out)
    _core.sort(ctx or default_context(), x, _checked_axis(axis, x), bool(descending), out)
    return out


def argsort(
    x: Array, axis: int = -1, *, descending: bool = False, out: Array = None, ctx: Context | None = None
) -> Array:
    """The int64 indices of that order."""
    x = as_array("x", x)
    out = result(x, x.shape, out, integers=True)
    _core.argsort(ctx or default_context(), x, _checked_axis(axis, x), bool(descending), out)
    return out


def topk(
    x: Array,
    k: int,
    axis: int = -1,
    *,
    smallest: bool = False,
    out: tuple[Array, Array] | None = None,
    ctx: Context | None = None,
) -> tuple[Array, Array]:
    """The `k` largest values in descending order, or the smallest in ascending order, and their int64 indices."""
    x = as_array("x", x)
    axis, k = _checked_axis(axis, x), integer_of("k", k)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError(f"k is {k}, but must be from 0 to {x.shape[axis]}, the length of axis {axis}")
    shape = (*x.shape[:axis], k, *x.shape[axis + 1 :])
    values, indices = pair_of(out)
    values, indices = result(x, shape, values), result(x, shape, indices, integers=True)
    _core.topk(ctx or default_context(), x, k, axis, bool(smallest), values, indices)
    return values, indices
