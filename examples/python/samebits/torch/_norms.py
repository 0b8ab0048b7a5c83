"""Layer normalisation and RMS normalisation."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._autograd import record
from ._dtypes import refuse_16_bits, require_float
from ._gradient_sums import summed_terms
from ._handlers import covers
from ._kernels import context, rows_of


def _norm(
    name: str, x: Tensor, shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, epsilon: float
) -> Any:
    require_float(name, x)
    refuse_16_bits(name, weight, bias)
    axes = len(shape)
    for what, found in (("input", x.shape[-axes:]), ("weight", weight), ("bias", bias)):
        if found is not None and tuple(getattr(found, "shape", found)) != tuple(shape):
            raise ValueError(f"{name}: the shape of {what} does not fit normalized_shape, {tuple(shape)}")
    scales, shifts = (each if each is None or axes == 1 else each.detach().reshape(-1) for each in (weight, bias))
    out = x.new_empty(x.shape)
    rows, results = (x, out) if axes == 1 else (rows_of(x, axes), rows_of(out, axes))
    _core.map_rows(context(), name, rows, 1 << (rows.dim() - 1), scales, shifts, epsilon, results)

    def rule(g: Tensor, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> tuple[Tensor | None, ...]:
        dx = x.new_empty(x.shape)
        matrices = rows_of(x, axes), rows_of(g, axes), rows_of(dx, axes)
        scales = None if weight is None else weight.reshape(-1)
        return dx, *summed_terms(
            (weight, bias),
            lambda *sums: _core.norm_backward(context(), name, *matrices, scales, epsilon, *sums),
        )

    def plain(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        if name == "rms_norm":
            return torch.rms_norm(x, shape, weight, epsilon)
        return torch.layer_norm(x, shape, weight, bias, epsilon)

    inputs = (x, weight, bias)
    return record(out, inputs, rule, plain, inputs)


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
