"""Scaled dot-product attention, and its gradients."""

from . import _core
from ._arrays import (
    Array,
    as_array,
    broadcast_shape,
    default_context,
    is_tensor,
    optional_array,
    promoted_result,
    require_axes,
    result,
)
from ._core import Context


def _operands(q: Array, k: Array, v: Array) -> tuple[Array, Array, Array]:
    # A short call would notice three more frames.
    if type(q) is type(k) is type(v) and is_tensor(q) and min(q.ndim, k.ndim, v.ndim) >= 2:
        return q, k, v
    q, k, v = as_array("q", q), as_array("k", k), as_array("v", v)
    for name, each in (("q", q), ("k", k), ("v", v)):
        require_axes(name, each, 2)
    return q, k, v


def attention(
    q: Array,
    k: Array,
    v: Array,
    *,
    bias: Array = None,
    causal: bool = False,
    window: int | None = None,
    grouped: bool = False,
    scale: float | None = None,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """Scaled dot-product attention on (..., length, width).

    `bias` broadcasts to (..., queries, keys), and minus infinity in it hides a key, whatever that holds. With `causal`,
    the last query is level with the last key, and a query sees at most `window` keys. With `grouped`, the axis before
    the length has the heads, of which `k` and `v` may have fewer. A query that sees no key gives zeros.
    """
    q, k, v = _operands(q, k, v)
    *lead, queries, _ = q.shape
    *k_lead, _, _ = k.shape
    *v_lead, _, width = v.shape
    if grouped and lead:
        k_lead[-1:] = v_lead[-1:] = lead[-1:]
    # NumPy's rule would take as long as a short call.
    shape = lead if lead == k_lead == v_lead else broadcast_shape(q=tuple(lead), k=tuple(k_lead), v=tuple(v_lead))
    shape = (*shape, queries, width)
    out = result(q, shape, out) if q.dtype == k.dtype == v.dtype else promoted_result((q, k, v), shape, out)
    _core.attention(ctx or default_context(), q, k, v, optional_array("bias", bias), causal, scale, out, window)
    return out


def attention_backward(
    q: Array,
    k: Array,
    v: Array,
    d_out: Array,
    *,
    bias: Array = None,
    causal: bool = False,
    window: int | None = None,
    grouped: bool = False,
    scale: float | None = None,
    ctx: Context | None = None,
) -> tuple[Array, Array, Array]:
    """The gradients of `q`, `k` and `v`, which must not need broadcasting. The options are those of `attention`."""
    q, k, v = _operands(q, k, v)
    if not grouped and q.ndim == k.ndim > 2 and q.shape[-3] != k.shape[-3]:
        raise ValueError(f"q has {q.shape[-3]} heads and k has {k.shape[-3]}, which needs grouped=True")
    dq, dk, dv = (result(x, x.shape) for x in (q, k, v))
    bias, d_out = optional_array("bias", bias), as_array("d_out", d_out)
    _core.attention_backward(ctx or default_context(), q, k, v, bias, causal, scale, d_out, window, dq, dk, dv)
    return dq, dk, dv
