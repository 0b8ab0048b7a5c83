"""Softmax and the norms."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._elementwise import backward_of
from ._gradients import sums_for
from ._handlers import covers, record, require_float
from ._kernels import context, rows_of, zeros_for


def _softmax(name: str, x: Tensor, dim: int, dtype: torch.dtype | None) -> Any:
    x = x if dtype is None else x.to(dtype)
    require_float(name, x)

    def along(each: Tensor) -> Tensor:
        return each.movedim(dim, -1) if each.dim() > 0 else each[None]

    def rule(g: Tensor, y: Tensor) -> tuple[Tensor]:
        dx = backward_of(name, along(y), along(g))
        return (dx.movedim(-1, dim) if g.dim() > 0 else dx[0],)

    out = x.new_empty(x.shape)
    _core.map_rows(context(), name, along(x), None, None, 0, along(out))
    return record(out, (x,), rule, (out,))


@covers("softmax", "special_softmax")
def softmax(input: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    return _softmax("softmax", input, dim, dtype)


@covers("log_softmax", "special_log_softmax")
def log_softmax(input: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    return _softmax("log_softmax", input, dim, dtype)


def _norm(
    name: str, x: Tensor, shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, epsilon: float
) -> Any:
    require_float(name, x)
    axes = len(shape)
    for what, found in (("input", x.shape[-axes:]), ("weight", weight), ("bias", bias)):
        if found is not None and tuple(getattr(found, "shape", found)) != tuple(shape):
            raise ValueError(f"{name}: the shape of {what} does not fit normalized_shape, {tuple(shape)}")
    scales, shifts = (each if each is None or axes == 1 else each.detach().reshape(-1) for each in (weight, bias))
    out = x.new_empty(x.shape)
    rows, results = (x, out) if axes == 1 else (rows_of(x, axes), rows_of(out, axes))
    _core.map_rows(context(), name, rows, scales, shifts, epsilon, results)

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        dx = x.new_empty(x.shape)
        with sums_for(weight, f"the weight of {name}") as d_weight, sums_for(bias, f"the bias of {name}") as d_bias:
            _core.norm_backward(
                context(),
                name,
                rows_of(x, axes),
                rows_of(g, axes),
                rows_of(dx, axes),
                scales,
                epsilon,
                d_weight,
                d_bias,
            )
        return dx, *(None if each is None else zeros_for(each) for each in (weight, bias))

    return record(out, (x, weight, bias), rule, (x, weight))


@covers("layer_norm")
def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Any:
    return _norm("layer_norm", input, normalized_shape, weight, bias, eps)


@covers("rms_norm")
def rms_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None = None, eps: float | None = None
) -> Any:
    return _norm(
        "rms_norm", input, normalized_shape, weight, None, torch.finfo(input.dtype).eps if eps is None else eps
    )
