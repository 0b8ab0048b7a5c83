"""Convolutions, plain and transposed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from .._windows import PerAxis, per_axis
from . import _batch, _frozen
from ._autograd import is_tracked, record
from ._dtypes import is_integral, refuse_16_bits, require_float
from ._gradient_sums import ordered_terms, summed_terms
from ._handlers import HANDLERS, covers
from ._kernels import context, product_method
from ._layouts import image_for


def form_of(
    x: Tensor, stride: PerAxis, padding: PerAxis, dilation: PerAxis, transposed: bool, groups: int
) -> "_core._ConvolutionForm":
    axes = x.dim() - 2
    sides = per_axis("padding", padding, axes)
    return per_axis("stride", stride, axes), sides, sides, per_axis("dilation", dilation, axes), groups, transposed


@covers("convolution")
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: PerAxis,
    padding: PerAxis,
    dilation: PerAxis,
    transposed: bool,
    output_padding: PerAxis,
    groups: int,
) -> Any:
    if is_integral(input):
        return NotImplemented
    require_float("convolution", input)
    refuse_16_bits("convolution", weight, bias)
    form = form_of(input, stride, padding, dilation, transposed, groups)
    shape = _core.convolved_shape(input.shape, weight.shape, form)
    if transposed:
        shape[2:] = map(sum, zip(shape[2:], per_axis("output_padding", output_padding, len(shape) - 2), strict=True))
    if 0 in shape[2:] and 0 not in input.shape:
        raise ValueError(f"convolution: the input, {tuple(input.shape)}, is smaller than the kernel")
    out = image_for(shape, input, weight)
    method = product_method()
    if method == "blocked" and (
        packed := _frozen.packed_for((weight, bias), form, lambda: _core.PackedConvolution(weight, bias, form))
    ):
        packed(context(), input, out)
    else:
        _core.convolution(context(), input, weight, bias, form, method, out)
    if not is_tracked(input, weight, bias):
        return out

    def rule(g: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None) -> tuple[Tensor | None, ...]:
        dx = image_for(x.shape, x, weight) if x.requires_grad else None
        _core.convolution_backward(context(), x, weight, g, form, dx, None, None)
        matrix = len(weight), weight.shape[1:].numel()

        def add(*sums: Any, first_sample: int = 0) -> None:
            _core.add_convolution_terms(context(), x, weight, g, form, first_sample, *sums)

        def add_in_order(sums: _core.Accumulator, rows: _batch.NamedRows) -> None:
            if len(x) != len(rows.ids):
                raise ValueError(
                    f"ordered sums need an image for each of the {len(rows.ids)} samples, but a convolution has "
                    f"{len(x)}: leave out group"
                )
            add(sums, None, first_sample=rows.first_sample)

        in_order = ordered_terms(weight, matrix, add_in_order)
        d_weight, d_bias = summed_terms((weight if in_order is None else None, bias), add, [matrix, None])
        return dx, d_weight if in_order is None else in_order, d_bias

    def plain(*tensors: Any) -> Tensor:
        more = per_axis("output_padding", output_padding, len(form[0]))
        return torch.convolution(*tensors, form[0], form[1], form[3], transposed, more, groups)  # type: ignore[call-arg]

    inputs = (input, weight, bias)
    return record(out, inputs, rule, plain, inputs)


def _with_samples(axes: int, x: Tensor, weight: Tensor, *rest: Any) -> Any:
    if weight.dim() != axes + 2 or x.dim() not in (axes + 1, axes + 2):
        raise ValueError(f"conv{axes}d: the input has the shape {tuple(x.shape)}, and the weight {tuple(weight.shape)}")
    if x.dim() == axes + 2:
        return convolution(x, weight, *rest)
    out = convolution(x[None], weight, *rest)
    return out if out is NotImplemented else out[0]


def _padded_alike(x: Tensor, taps: Sequence[int], dilation: Sequence[int]) -> tuple[Tensor, list[int]]:
    """For "same". Where a total is odd, the one more zero goes behind the image."""
    totals = [(size - 1) * step for size, step in zip(taps, dilation, strict=True)]
    more = [side for total in reversed(totals) for side in (0, total % 2)]
    return torch.constant_pad_nd(x, more) if any(more) else x, [total // 2 for total in totals]


def _cover(axes: int) -> None:
    def plain(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: PerAxis = 1,
        padding: Any = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
    ) -> Any:
        if padding == "same" and set(per_axis("stride", stride, axes)) == {1}:
            input, padding = _padded_alike(input, weight.shape[2:], per_axis("dilation", dilation, axes))
        padding = 0 if padding == "valid" else padding
        return _with_samples(axes, input, weight, bias, stride, padding, dilation, False, 0, groups)

    def transposed(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: PerAxis = 1,
        padding: PerAxis = 0,
        output_padding: PerAxis = 0,
        groups: int = 1,
        dilation: PerAxis = 1,
    ) -> Any:
        return _with_samples(axes, input, weight, bias, stride, padding, dilation, True, output_padding, groups)

    HANDLERS[f"conv{axes}d"], HANDLERS[f"conv_transpose{axes}d"] = plain, transposed


for _axes in (1, 2, 3):
    _cover(_axes)
