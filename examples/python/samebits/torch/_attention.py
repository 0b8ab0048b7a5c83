"""Scaled dot-product attention."""

import functools
import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

from .. import _core
from ._arithmetic import add, mul
from ._autograd import is_tracked, record
from ._dropout import drop
from ._dtypes import SIXTEEN_BITS, require_float
from ._gradient_sums import unbroadcast
from ._handlers import covers
from ._indexing import expand
from ._kernels import apply, context, product, product_method
from ._private import broadcast_shapes
from ._products import matmul
from ._softmax import softmax, softmax_gradient


def _weights(q: Tensor, k: Tensor, bias: Tensor | None, scale: float) -> Any:
    """A query that sees no key has zeros."""
    scores = mul(matmul(q, k.mT), scale)
    if bias is None:
        return softmax(scores, -1)
    is_blind = (bias == -math.inf).all(-1, keepdim=True)
    return softmax(add(scores, bias).masked_fill(is_blind, 0), -1).masked_fill(is_blind, 0)


def _bias_of(q: Tensor, keys: int, mask: Tensor | None, causal: bool) -> Tensor | None:
    if causal:
        # PyTorch's first query is level with the first key.
        later = torch.ones(q.shape[-2], keys, dtype=torch.bool, device=q.device).triu(1)
        bias = _bias_of(q, keys, mask, False)
        return torch.where(later, -math.inf, q.new_zeros(()) if bias is None else bias)
    return torch.where(mask, q.new_zeros(()), -math.inf) if mask is not None and mask.dtype == torch.bool else mask


def _with_padding_hidden(bias: Tensor, causal: bool) -> Tensor:
    """Leading keys whose bias is the lowest number get minus infinity, for each query that sees a later key."""
    if bias.dim() == 0 or bias.numel() == 0 or not bias.is_floating_point():
        return bias
    lowest = torch.finfo(bias.dtype).min
    if not bool((bias[..., 0] <= lowest).any()):
        return bias
    is_low = bias <= lowest
    keys = torch.arange(bias.shape[-1], device=bias.device)
    # It is 0 where all are low.
    first_seen = is_low.view(torch.uint8).argmin(-1, keepdim=True)
    is_padding = keys < first_seen
    if causal:
        is_padding = is_padding & (first_seen <= keys[:, None])
    return torch.where(is_padding, -math.inf, bias)


def _factor(q: Tensor, scale: float | None) -> float:
    return 1 / math.sqrt(max(q.shape[-1], 1)) if scale is None else scale


def gradients(
    g: Tensor, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """Of the query, the key, the value and the bias, before any sum over what was broadcast.

    The last is None unless the mask needs it, which takes memory for all the scores at once.
    """
    keys, factor = k.shape[-2], _factor(q, scale)
    if g.is_cpu and product_method() == "blocked" and not (mask is not None and mask.requires_grad):
        q, k, v = (x.expand(*g.shape[:-2], -1, -1) for x in (q, k, v))
        natively_causal = causal and q.shape[-2] == keys
        bias = _bias_of(q, keys, mask, causal and not natively_causal)
        dq, dk, dv = (x.new_empty(x.shape) for x in (q, k, v))
        _core.attention_backward(context(), q, k, v, bias, natively_causal, factor, g, None, dq, dk, dv)
        return dq, dk, dv, None
    weights = _weights(q, k, _bias_of(q, keys, mask, causal), factor).expand(*g.shape[:-1], keys)
    d_scores = softmax_gradient("softmax", weights, product(g, v.mT), -1)
    scaled = apply("multiply", d_scores, factor)
    return product(scaled, k), product(scaled.mT, q), product(weights.mT, g), d_scores


@covers("scaled_dot_product_attention")
def attention(query: Tensor, *args: Any, **options: Any) -> Any:
    require_float("scaled_dot_product_attention", query)
    return attention_of_any_dtype(query, *args, **options)


def attention_of_any_dtype(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    """16-bit tensors must need neither gradients nor dropout."""
    q, k, v = query, key, value
    if k.dtype is not q.dtype or v.dtype is not q.dtype:
        raise TypeError(f"the query has the dtype {q.dtype}, the key {k.dtype}, and the value {v.dtype}")
    # The library reads a group's keys once, but a gradient goes back through their copies.
    is_grouped = enable_gqa and dropout_p == 0 and k.shape[-3] == v.shape[-3] and not is_tracked(q, k, v, attn_mask)
    if enable_gqa and not is_grouped:
        k, v = (
            expand(x.unsqueeze(-3), (*x.shape[:-2], q.shape[-3] // x.shape[-3], -1, -1)).flatten(-4, -3) for x in (k, v)
        )
    factor = _factor(q, scale)
    keys = k.shape[-2]
    if dropout_p > 0:
        return matmul(drop(_weights(q, k, _bias_of(q, keys, attn_mask, is_causal), factor), dropout_p, 0), v)
    natively_causal = is_causal and q.shape[-2] == keys
    bias = _bias_of(q, keys, attn_mask, is_causal and not natively_causal)
    has_floats = attn_mask is not None and attn_mask.dtype != torch.bool
    seen = _with_padding_hidden(bias.detach(), natively_causal) if bias is not None and has_floats else bias
    if seen is not None and seen.dtype is q.dtype in SIXTEEN_BITS:
        seen = seen.float()
    *lead, queries, _ = q.shape
    k_lead, v_lead = ([*x.shape[:-3], lead[-1]] if is_grouped else [*x.shape[:-2]] for x in (k, v))
    if not lead == k_lead == v_lead:
        lead = [*functools.reduce(broadcast_shapes, map(torch.Size, (lead, k_lead, v_lead)))]
    shape = (*lead, queries, v.shape[-1])
    # With the heads of a token side by side if the query has them so, as the next layer will want them.
    is_merged = len(shape) == 4 and q.dim() == 4 and q.stride(1) < q.stride(2)
    out = torch.empty_permuted(shape, (0, 2, 1, 3), dtype=q.dtype, device=q.device) if is_merged else q.new_empty(shape)
    _core.attention(context(), q, k, v, seen, natively_causal, scale, out, None)

    def rule(g: Tensor, q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None) -> tuple[Tensor | None, ...]:
        pairs = zip((q, k, v, bias), gradients(g, q, k, v, bias, natively_causal, scale), strict=True)
        return tuple(None if gradient is None else unbroadcast(x, gradient) for x, gradient in pairs)

    def plain(q: Tensor, k: Tensor, v: Tensor, bias: Tensor | None) -> Tensor:
        with sdpa_kernel(SDPBackend.MATH):
            return F.scaled_dot_product_attention(q, k, v, _bias_of(q, keys, bias, natively_causal), scale=factor)

    inputs = (q, k, v, bias)
    return record(out, inputs, rule, plain, inputs)
