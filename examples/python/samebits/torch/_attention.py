"""Scaled dot-product attention."""

import math
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._arithmetic import add, mul
from ._autograd import record
from ._dropout import drop
from ._dtypes import require_float
from ._functions import native_gradient
from ._gradient_sums import unbroadcast
from ._handlers import covers
from ._indexing import expand
from ._kernels import apply, context
from ._products import matmul, product
from ._softmax import softmax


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


@covers("scaled_dot_product_attention")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Any:
    require_float("scaled_dot_product_attention", query)
    q, k, v = query, key, value
    if enable_gqa:
        k, v = (
            expand(x.unsqueeze(-3), (*x.shape[:-2], q.shape[-3] // x.shape[-3], -1, -1)).flatten(-4, -3) for x in (k, v)
        )
    factor = 1 / math.sqrt(max(q.shape[-1], 1)) if scale is None else scale
    keys = k.shape[-2]
    if dropout_p > 0:
        return matmul(drop(_weights(q, k, _bias_of(q, keys, attn_mask, is_causal), factor), dropout_p, 0), v)
    natively_causal = is_causal and q.shape[-2] == keys
    bias = _bias_of(q, keys, attn_mask, is_causal and not natively_causal)
    shape = (
        *torch._C._infer_size(torch._C._infer_size(q.shape[:-2], k.shape[:-2]), v.shape[:-2]),
        q.shape[-2],
        v.shape[-1],
    )
    # With the heads of a token side by side if the query has them so, as the next layer will want them.
    is_merged = len(shape) == 4 and q.dim() == 4 and q.stride(1) < q.stride(2)
    out = torch.empty_permuted(shape, (0, 2, 1, 3), dtype=q.dtype, device=q.device) if is_merged else q.new_empty(shape)
    _core.attention(context(), q, k, v, bias, natively_causal, scale, out, None)

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        weights = _weights(q, k, _bias_of(q, keys, bias, natively_causal), factor).expand(*g.shape[:-1], keys)
        d_scores = native_gradient("softmax", weights, product(g, v.mT))
        scaled = apply("multiply", d_scores, factor)
        gradients = (product(scaled, k), product(scaled.mT, q), product(weights.mT, g), d_scores)
        return tuple(map(unbroadcast, (q, k, v, bias), gradients))

    return record(out, (q, k, v, bias), rule, (q, k, v, bias))
