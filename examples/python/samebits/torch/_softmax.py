"""Softmax and its logarithm."""

import math
from typing import Any

import torch
from torch import Tensor

from .. import _core, _sums
from ._autograd import record
from ._dtypes import require_float
from ._handlers import covers
from ._kernels import apply, context
from ._policy import in_force

#: The length of a block of a product. Zeros before a longer row move its terms from one block to the next.
_BLOCK = 256
#: The mildest value that models mask with.
_MASKED = -9000


def _warn_of_left_padding(scores: Tensor) -> None:
    policy = in_force()
    if not policy.has_warned("padding") and bool((scores[..., 0] < _MASKED).any()):
        policy.warn_once(
            "padding",
            f"a softmax over more than {_BLOCK} keys hides its first ones, so left padding may change the last bits",
            'Pad on the right, use scaled_dot_product_attention, or pass method="exact".',
        )


def _with_exact_sum(name: str, x: Tensor, out: Tensor) -> None:
    """Along the last axis."""
    shifted = apply("subtract", x, x.masked_fill(x.isnan(), -math.inf).amax(-1, keepdim=True))
    terms = apply("exp", shifted)
    total = _sums.sum(terms, -1, method="exact", ctx=context())[..., None]
    if name == "softmax":
        _core.map(context(), "multiply", out, terms, apply("divide", 1.0, total))
    else:
        _core.map(context(), "add", out, apply("subtract", shifted, apply("log", total)), 0.0)


def softmax_gradient(name: str, y: Tensor, g: Tensor, dim: int) -> Tensor:
    dx = g.new_empty(g.shape)
    _core.map_backward(context(), name, _along(y, dim), _along(g, dim), _along(dx, dim))
    return dx


def _along(x: Tensor, dim: int) -> Tensor:
    return x[None] if x.dim() == 0 else x if dim == -1 else x.movedim(dim, -1)


def _softmax(name: str, x: Tensor, dim: int, dtype: torch.dtype | None) -> Any:
    x = x if dtype is None else x.to(dtype)
    require_float(name, x)
    out = x.new_empty(x.shape)
    rows = _along(x, dim)
    if in_force().is_exact and x.numel() > 0:
        _with_exact_sum(name, rows.detach(), _along(out, dim))
    else:
        _core.map_rows(context(), name, rows, 1 << (rows.dim() - 1), None, None, 0, _along(out, dim))
        if rows.shape[-1] > _BLOCK and rows.dim() > 2 and name == "softmax":
            _warn_of_left_padding(rows)
    return record(out, (x,), lambda g, y: (softmax_gradient(name, y, g, dim),), lambda x: getattr(x, name)(dim), (out,))


@covers("softmax", "special_softmax")
def softmax(input: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    return _softmax("softmax", input, dim, dtype)


@covers("log_softmax", "special_log_softmax")
def log_softmax(input: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    return _softmax("log_softmax", input, dim, dtype)
