"""Batch, group and instance normalisation."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _core
from . import _batch, _private, _ranks
from ._autograd import record
from ._dtypes import require_float
from ._errors import UnsupportedError
from ._gradient_sums import summed_terms
from ._handlers import covers
from ._kernels import apply, context
from ._layouts import image_for

_Statistics = tuple[Tensor | None, Tensor | None]
#: The values of each channel on all the ranks, and what merges sums over them. None if this rank has them all.
_Sharing = tuple[int, Callable[[_core.Accumulator], None]] | None


def _norm(
    inputs: tuple[Tensor, Tensor | None, Tensor | None],
    groups: int | None,
    statistics: _Statistics,
    are_constant: bool,
    epsilon: float,
    plain: Callable[..., Tensor],
    sharing: _Sharing = None,
) -> Any:
    x, weight, bias = inputs
    out = image_for(x.shape, x)
    _core.channel_norm(context(), x, groups, (*statistics, weight, bias), epsilon, out)

    def rule(g: Tensor, x: Tensor, weight: Tensor | None, bias: Tensor | None) -> tuple[Tensor | None, ...]:
        dx = image_for(x.shape, x)

        def add(*sums: Any) -> None:
            parameters = (*statistics, weight, None)
            _core.channel_norm_backward(context(), x, g, groups, are_constant, parameters, epsilon, sharing, dx, *sums)

        return dx, *summed_terms((weight, bias), add, is_exact=True)

    return record(out, inputs, rule, plain, inputs)


def _values_of_channel(x: Tensor) -> int:
    return len(x) * x.shape[2:].numel()


def _sharing_of(x: Tensor) -> _Sharing:
    """For a batch norm in training. Under DistributedDataParallel, every rank comes here."""
    rows = _batch.named_rows("batch_norm")
    if rows is None:
        return None
    module = _private.running_ddp_module()
    if module is not None and x.dim() > 1:
        group = module.process_group
        fact = hash((x.shape[1], x.dim()))
        found = _ranks.agree(
            group, _ranks.Topic.BATCH_NORM, fact, _values_of_channel(x), len(rows.ids), rows.global_count
        )
        values, samples, global_counts = zip(*found, strict=True)
        if samples == global_counts:
            return None
        if set(global_counts) == {sum(samples)}:
            return sum(values), lambda sums: _ranks.merge_exact(group, [sums])
    elif not rows.is_split:
        return None
    raise UnsupportedError(
        "batch_norm in training on a micro-batch, whose statistics depend on the division: give each rank of "
        "DistributedDataParallel its whole share at once, or use group_norm, or samebits.torch.enable()"
    )


def batch_statistics(
    x: Tensor, running: _Statistics, momentum: float, sharing: _Sharing = None
) -> tuple[Tensor, Tensor]:
    """The running ones move towards them."""
    if x.dim() < 2:
        raise ValueError(f"batch_norm: the input has the shape {tuple(x.shape)}, but needs at least 2 axes")
    mean, variance = x.new_empty(x.shape[1]), x.new_empty(x.shape[1])
    if any(each is not None and (each.shape, each.dtype) != (mean.shape, x.dtype) for each in running):
        raise ValueError(f"batch_norm: the running statistics must have {len(mean)} values of {x.dtype}")
    _core.batch_statistics(context(), x, mean, variance, sharing)
    count = _values_of_channel(x) if sharing is None else sharing[0]
    if running[0] is not None and count > 0:
        _core.map(context(), "lerp", running[0], running[0], mean, float(momentum))
    if running[1] is not None and count > 0:
        unbiased = apply("multiply", variance, count / (count - 1) if count > 1 else float("nan"))
        _core.map(context(), "lerp", running[1], running[1], unbiased, float(momentum))
    return mean, variance


def functional_batch_norm(
    body: Callable[..., Any],
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Any:
    """PyTorch's own `body` refuses one value for each channel, although other ranks may have more."""
    if training and _private.running_ddp_module() is not None and _batch.rows() is not None:
        return torch.batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps, False)
    return body(input, running_mean, running_var, weight, bias, training, momentum, eps)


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
    if training and input.is_cuda:
        # The table refuses it.
        return NotImplemented
    statistics: _Statistics = running_mean, running_var
    sharing = _sharing_of(input) if training else None
    if training:
        if sharing is not None and sharing[0] == 1:
            raise ValueError("batch_norm: training needs more than 1 value for each channel in the global batch")
        statistics = batch_statistics(input, statistics, momentum, sharing)
    elif torch.is_grad_enabled():
        # A later step in training may move them before this one's backward pass.
        statistics = tuple(None if each is None else each.detach().clone() for each in statistics)  # type: ignore[assignment]

    def plain(x: Tensor, weight: Tensor | None, bias: Tensor | None) -> Tensor:
        return torch.batch_norm(x, weight, bias, *((None, None) if training else statistics), training, 0, eps, False)

    return _norm((input, weight, bias), None, statistics, not training, eps, plain, sharing)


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

    return _norm((input, weight, bias), num_groups, (None, None), False, eps, plain)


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
