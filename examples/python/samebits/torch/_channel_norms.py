"""Batch, group and instance normalisation."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _core
from . import _batch
from ._autograd import record
from ._dtypes import require_float
from ._errors import UnsupportedError
from ._gradient_sums import summed_terms
from ._handlers import covers
from ._kernels import apply, context, rows_of
from ._layouts import image_for
from ._policy import current

_Statistics = tuple[Tensor | None, Tensor | None]


def _norm(
    name: str,
    inputs: tuple[Tensor, Tensor | None, Tensor | None],
    groups: int | None,
    statistics: _Statistics,
    are_constant: bool,
    epsilon: float,
    plain: Callable[..., Tensor],
) -> Any:
    x, weight, bias = inputs
    out = image_for(x.shape, x)
    _core.channel_norm(context(), x, groups, (*statistics, weight, bias), epsilon, out)

    def rule(g: Tensor, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> tuple[Tensor | None, ...]:
        gradients = image_for(x.shape, x), x.new_empty(x.shape[1]), x.new_empty(x.shape[1])
        parameters = (*statistics, weight, None)
        _core.channel_norm_backward(context(), x, g, groups, are_constant, parameters, epsilon, gradients)
        if current.block is None:
            return gradients[0], None if weight is None else gradients[1], None if bias is None else gradients[2]

        def add(of_weight: _core.Accumulator | None, of_bias: _core.Accumulator | None) -> None:
            terms = rows_of(g.movedim(1, -1))
            if of_weight is not None:
                plain_result = torch.empty_like(gradients[0])
                _core.channel_norm(context(), x, groups, (*statistics, None, None), epsilon, plain_result)
                of_weight.add_sums(context(), terms, rows_of(plain_result.movedim(1, -1)))
            if of_bias is not None:
                of_bias.add_sums(context(), terms, None)

        return gradients[0], *summed_terms((weight, bias), f"the weight or the bias of {name}", add)

    return record(out, inputs, rule, plain, inputs)


def batch_statistics(x: Tensor, running: _Statistics, momentum: float) -> tuple[Tensor, Tensor]:
    """The running ones move towards them."""
    if x.dim() < 2:
        raise ValueError(f"batch_norm: the input has the shape {tuple(x.shape)}, but needs at least 2 axes")
    mean, variance = x.new_empty(x.shape[1]), x.new_empty(x.shape[1])
    if any(each is not None and (each.shape, each.dtype) != (mean.shape, x.dtype) for each in running):
        raise ValueError(f"batch_norm: the running statistics must have {len(mean)} values of {x.dtype}")
    _core.batch_statistics(context(), x, mean, variance)
    count = x.numel() // max(len(mean), 1)
    if running[0] is not None and count > 0:
        _core.map(context(), "lerp", running[0], running[0], mean, float(momentum))
    if running[1] is not None and count > 0:
        unbiased = apply("multiply", variance, count / (count - 1) if count > 1 else float("nan"))
        _core.map(context(), "lerp", running[1], running[1], unbiased, float(momentum))
    return mean, variance


@covers("batch_norm")
def batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool = True,
) -> Any:
    require_float("batch_norm", input)
    statistics: _Statistics = running_mean, running_var
    if training:
        rows = _batch.named_rows("batch_norm")
        if rows is not None and rows.is_split:
            raise UnsupportedError(
                "batch_norm in training on a part of the batch, whose statistics depend on the division: "
                "use group_norm, or samebits.torch.enable()"
            )
        statistics = batch_statistics(input, statistics, momentum)
    elif torch.is_grad_enabled():
        # A later step in training may move them before this one's backward pass.
        statistics = tuple(None if each is None else each.detach().clone() for each in statistics)  # type: ignore[assignment]

    def plain(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        return torch.batch_norm(x, weight, bias, *((None, None) if training else statistics), training, 0, eps, False)

    return _norm("batch_norm", (input, weight, bias), None, statistics, not training, eps, plain)


@covers("group_norm")
def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Any:
    require_float("group_norm", input)

    def plain(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        return torch.group_norm(x, num_groups, weight, bias, eps)

    return _norm("group_norm", (input, weight, bias), num_groups, (None, None), False, eps, plain)


@covers("instance_norm")
def instance_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    use_input_stats: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool = True,
) -> Any:
    if not use_input_stats or running_mean is not None or running_var is not None:
        return NotImplemented
    return group_norm(input.contiguous(), max(input.shape[1], 1), weight, bias, eps)
