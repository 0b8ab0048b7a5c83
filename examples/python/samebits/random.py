"""Random numbers that belong to the sample: each depends on its stream, its sample's id and its element's number.

`ids` has an id for each index of the first axis, or is the first of consecutive ids. An array of one axis is one
sample. `uniform`, `normal` and `dropout` also run on a GPU.
"""

import math
import numbers
from collections.abc import Sequence

from . import _core
from ._arrays import (
    Array,
    as_array,
    default_context,
    integer_of,
    integers_beside,
    integers_of,
    is_on_gpu,
    is_tensor,
    result,
)
from ._core import Context, Stream

__all__ = ["Stream", "categorical", "dropout", "integers", "normal", "permutation", "shard_of", "uniform"]


def _rows(x: Array) -> Array:
    return x if x.ndim <= 2 else x.reshape((x.shape[0], math.prod(x.shape[1:])))


def _checked_ids(ids: Array, out: Array) -> Array:
    if isinstance(ids, numbers.Integral):
        return int(ids)
    listed = integers_beside(out, ids if is_on_gpu(ids) else integers_of("ids", ids))
    return listed.contiguous() if is_tensor(listed) else listed


def _draw(
    name: str, stream: Stream, ids: Array, x: Array, first: float, second: float, out: Array, ctx: Context | None
) -> Array:
    out = as_array("out", out)
    rows = _rows(result(out, out.shape, out))
    ids = _checked_ids(ids, out)
    if name == "integers":
        _core.draw_integers(ctx or default_context(), stream, ids, integer_of("bound", first), rows)
    else:
        _core.draw(ctx or default_context(), name, stream, ids, x, first, second, rows)
    if out.ndim > 2:
        out[...] = rows.reshape(out.shape)
    return out


def uniform(
    stream: Stream, ids: Array, out: Array, low: float = 0, high: float = 1, *, ctx: Context | None = None
) -> Array:
    """Fills `out` from `low` up to, but without, `high`."""
    return _draw("uniform", stream, ids, None, low, high, out, ctx)


def normal(
    stream: Stream, ids: Array, out: Array, mean: float = 0, deviation: float = 1, *, ctx: Context | None = None
) -> Array:
    """Fills `out` with normal values."""
    return _draw("normal", stream, ids, None, mean, deviation, out, ctx)


def integers(stream: Stream, ids: Array, out: Array, bound: int, *, ctx: Context | None = None) -> Array:
    """Fills the int64 `out` from 0 to `bound - 1`, without bias."""
    return _draw("integers", stream, ids, None, bound, 0, out, ctx)


def categorical(
    stream: Stream, ids: Array, out: Array, weights: Array, *, first_element: int = 0, ctx: Context | None = None
) -> Array:
    """Fills the int64 `out` with indices into the last axis of `weights`, in proportion to them and with replacement.

    `weights` has a row for each row of `out`, or is one vector for all. Column j is element `first_element + j`.
    """
    out = as_array("out", out)
    out = result(out, out.shape, out)
    weights = as_array("weights", weights)
    _core.draw_categories(
        ctx or default_context(),
        stream,
        _checked_ids(ids, out),
        weights,
        integer_of("first_element", first_element),
        out,
    )
    return out


def dropout(
    stream: Stream, ids: Array, x: Array, probability: float = 0.5, *, out: Array = None, ctx: Context | None = None
) -> Array:
    """Each element becomes 0, or is scaled by 1 / (1 - probability). On a gradient, it is its own backward pass."""
    x = as_array("x", x)
    return _draw("dropout", stream, ids, _rows(x), probability, 0, result(x, x.shape, out), ctx)


def permutation(stream: Stream, size: int, first: int = 0, count: int | None = None) -> Sequence[int]:
    """`count` places, from `first` on, of a random permutation of `range(size)`. By default, all the rest."""
    return _core.shuffled(stream, size, first, size - first if count is None else count)


def shard_of(count: int, workers: int, worker: int) -> range:
    """A worker's part of `range(count)`. The parts cover it once, and one may be empty."""
    first, own = _core.shard_of(count, workers, worker)
    return range(first, first + own)
