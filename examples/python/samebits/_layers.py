"""Products, row operations and the GRU. A row has the same bits alone and in any batch."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from . import _core
from ._arrays import (
    Array,
    Axes,
    as_array,
    axis_bits,
    broadcast_shape,
    checked_axes,
    default_context,
    integers_of,
    optional_array,
    passes_of,
    promoted_result,
    require_axes,
    result,
    state_copy,
)
from ._core import Context

ProductMethod: TypeAlias = Literal["blocked", "exact"]


@_core.with_short_way
def _matmul(a: Array, b: Array, method: str, out: Array, ctx: Context | None) -> Array:
    a, b = as_array("a", a), as_array("b", b)
    require_axes("a", a, 1)
    require_axes("b", b, 1)
    lead = broadcast_shape(a=a.shape[:-2], b=b.shape[:-2])
    out = whole = promoted_result([a, b], (*lead, *a.shape[-2:-1], *b.shape[1:][-1:]), out)
    if b.ndim == 1:
        b, whole = b[:, None], whole[..., None]
    if a.ndim == 1:
        a, whole = a[None], whole[..., None, :]
    _core.gemm(ctx or default_context(), method, a, b, 1, 0, whole)
    return out


def matmul(
    a: Array, b: Array, *, method: ProductMethod = "blocked", out: Array = None, ctx: Context | None = None
) -> Array:
    """`a @ b`, with NumPy's rules for vectors and for leading axes."""
    return _matmul(a, b, method, out, ctx)


def gemm(
    a: Array,
    b: Array,
    out: Array,
    *,
    alpha: float = 1,
    beta: float = 0,
    method: ProductMethod = "blocked",
    ctx: Context | None = None,
) -> Array:
    """out = alpha * a @ b + beta * out, in place. With a `beta` of 0, `out` is not read."""
    out = as_array("out", out)
    _core.gemm(
        ctx or default_context(), method, as_array("a", a), as_array("b", b), alpha, beta, result(out, out.shape, out)
    )
    return out


@_core.with_short_way
def _linear(x: Array, weight: Array, bias: Array, method: str, out: Array, ctx: Context | None) -> Array:
    x, weight, bias = as_array("x", x), as_array("weight", weight), optional_array("bias", bias)
    out = result(x, (*x.shape[:-1], *weight.shape[:1]), out)
    _core.linear(ctx or default_context(), method, x, weight, bias, out)
    return out


def linear(
    x: Array,
    weight: Array,
    bias: Array = None,
    *,
    method: ProductMethod = "blocked",
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """x @ weight.T + bias, with `weight` as outputs x inputs."""
    return _linear(x, weight, bias, method, out, ctx)


@_core.with_short_way
def _map_rows(
    name: str,
    x: Array,
    axis: Axes,
    out: Array,
    ctx: Context | None,
    weight: Array = None,
    bias: Array = None,
    epsilon: float = 0,
) -> Array:
    x, weight, bias = as_array("x", x), optional_array("weight", weight), optional_array("bias", bias)
    out = result(x, x.shape, out)
    _core.map_rows(ctx or default_context(), name, x, axis_bits(checked_axes(axis, x.ndim)), weight, bias, epsilon, out)
    return out


def softmax(x: Array, axis: Axes = -1, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The values along `axis` are one row, in logical order. Trailing values of minus infinity change no other bit."""
    return _map_rows("softmax", x, axis, out, ctx)


def log_softmax(x: Array, axis: Axes = -1, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The logarithm of `softmax`, without its underflow."""
    return _map_rows("log_softmax", x, axis, out, ctx)


def layer_norm(
    x: Array,
    weight: Array = None,
    bias: Array = None,
    *,
    epsilon: float = 1e-5,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """(x - mean) / sqrt(variance + epsilon) * weight + bias, along the last axis."""
    return _map_rows("layer_norm", x, -1, out, ctx, weight, bias, epsilon)


def rms_norm(
    x: Array, weight: Array = None, *, epsilon: float = 1e-5, out: Array = None, ctx: Context | None = None
) -> Array:
    """x / sqrt(mean(x * x) + epsilon) * weight, along the last axis."""
    return _map_rows("rms_norm", x, -1, out, ctx, weight, None, epsilon)


class GruWeights(NamedTuple):
    """One direction of one layer, in PyTorch's layout."""

    weight_ih: Array
    weight_hh: Array
    bias_ih: Array = None
    bias_hh: Array = None


def gru(
    x: Array,
    layers: GruWeights | Sequence[GruWeights],
    state: Array = None,
    *,
    batch_first: bool = False,
    bidirectional: bool = False,
    reverse: bool = False,
    reset: Literal["after", "before"] = "after",
    lengths: Array = None,
    ctx: Context | None = None,
) -> tuple[Array, Array]:
    """Returns the outputs and the last state. `state` is not changed, and is zeros by default.

    `x` is steps x batch x input, `layers` are in PyTorch's order, and `state` is passes x batch x hidden.
    """
    x = as_array("x", x)
    passes = passes_of(GruWeights, layers)
    if x.ndim != 3:
        raise ValueError(f"x has the shape {tuple(x.shape)}, but needs 3 axes")
    if reset not in ("after", "before"):
        raise ValueError(f"reset is {reset!r}, but must be 'after' or 'before'")
    weight_hh = as_array("weight_hh", passes[0].weight_hh)
    require_axes("weight_hh", weight_hh, 2)
    hidden = weight_hh.shape[1]
    last = state_copy("state", state, x, (len(passes), x.shape[0 if batch_first else 1], hidden))
    out = result(x, (*x.shape[:2], hidden * (2 if bidirectional else 1)))
    form = _core.GruForm(bidirectional, reverse, reset == "before")
    lengths = None if lengths is None else integers_of("lengths", lengths)
    weights = [optional_array(name, each) for own in passes for name, each in own._asdict().items()]
    _core.gru(ctx or default_context(), x, last, weights, out, batch_first, form, lengths)
    return out, last
