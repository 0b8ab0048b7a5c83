"""Elementwise operations that are no layers, with an operand that all samples share.

Autograd would round its sum over the samples. So it is expanded first, by the layer that keeps the terms.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from . import _batch, _private
from ._autograd import is_tracked
from ._dtypes import FLOATS
from ._indexing import expand
from ._shared_tensors import is_of_weights

BROADCASTING = frozenset(("where", "masked_fill", "maximum", "minimum", "clamp", "clip", "atan2", "arctan2", "pow"))


def _expanded(x: Any, shape: torch.Size, has_one_dtype: bool) -> Any:
    # A tensor of no axes takes less part in type promotion than an expanded one.
    if not isinstance(x, Tensor) or not x.requires_grad or not (x.dim() > 0 or has_one_dtype):
        return x
    rows = _batch.rows()
    is_alone = rows is not None and rows.is_split and len(rows.ids) == 1 and rows.axis_in(shape) is not None
    if x.shape == shape and not is_alone:
        return x
    if is_of_weights(x):
        return expand(x, shape)
    axis = (rows and rows.axis_in(shape)) or 0
    sizes = [1] * (len(shape) - x.dim()) + list(x.shape)
    if axis >= len(shape) - x.dim() and sizes[axis] == shape[axis]:
        return x
    sizes[axis] = shape[axis]
    return expand(x, sizes)


def with_shared_operands_expanded(args: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    tensors = [x for x in (*args, *options.values()) if isinstance(x, Tensor)]
    if "out" in options or not is_tracked(*tensors) or not all(x.dtype in FLOATS for x in tensors if x.requires_grad):
        return args, options
    with _private.without_dispatch_modes():
        shape = torch.broadcast_shapes(*(x.shape for x in tensors))
        has_one_dtype = len({x.dtype for x in tensors if x.is_floating_point()}) == 1
        expanded = partial(_expanded, shape=shape, has_one_dtype=has_one_dtype)
        return list(map(expanded, args)), {name: expanded(x) for name, x in options.items()}
