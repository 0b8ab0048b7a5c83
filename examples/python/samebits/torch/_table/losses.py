"""Losses and their derivatives."""

from typing import Any

import torch
from torch import Tensor

from .. import _losses
from .._kernels import apply
from .._losses import MEAN, NONE
from .registry import aten, decomposition, kernel

kernel("mse_loss", runs_on_gpu=True)(_losses.mse_loss)


def _reduced(losses: Tensor, reduction: int) -> Tensor:
    return losses if reduction == NONE else losses.mean() if reduction == MEAN else losses.sum()


def _shares(g: Tensor, slopes: Tensor, reduction: int) -> Tensor:
    return slopes * (g / slopes.numel() if reduction == MEAN else g)


@decomposition("mse_loss_backward")
def mse_loss_backward(g: Tensor, x: Tensor, target: Tensor, reduction: int) -> Tensor:
    return _shares(g, 2 * (x - target), reduction)


@decomposition("smooth_l1_loss", runs_on_gpu=True)
def smooth_l1_loss(x: Tensor, target: Tensor, reduction: int = MEAN, beta: float = 1) -> Tensor:
    if beta < 0:
        raise ValueError("beta is negative")
    size = (x - target).abs()
    return _reduced(torch.where(size < beta, 0.5 * size * size / beta, size - 0.5 * beta), reduction)


@decomposition("smooth_l1_loss_backward")
def smooth_l1_loss_backward(g: Tensor, x: Tensor, target: Tensor, reduction: int, beta: float) -> Tensor:
    miss = x - target
    return _shares(g, torch.where(miss.abs() < beta, miss / beta, miss.sign()), reduction)


@decomposition("huber_loss", runs_on_gpu=True)
def huber_loss(x: Tensor, target: Tensor, reduction: int = MEAN, delta: float = 1) -> Tensor:
    if delta <= 0:
        raise ValueError("delta is not positive")
    size = (x - target).abs()
    return _reduced(torch.where(size < delta, 0.5 * size * size, delta * (size - 0.5 * delta)), reduction)


@decomposition("huber_loss_backward")
def huber_loss_backward(g: Tensor, x: Tensor, target: Tensor, reduction: int, delta: float) -> Tensor:
    return _shares(g, (x - target).clamp(-delta, delta), reduction)


@decomposition("soft_margin_loss", runs_on_gpu=True)
def soft_margin_loss(x: Tensor, target: Tensor, reduction: int = MEAN) -> Tensor:
    return _reduced(apply("softplus", -x * target), reduction)


def _weighted(losses: Tensor, weight: Tensor | None) -> Tensor:
    return losses if weight is None else losses * weight


@decomposition("binary_cross_entropy", runs_on_gpu=True)
def binary_cross_entropy(p: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = MEAN) -> Tensor:
    if not bool(((p >= 0) & (p <= 1) & (target >= 0) & (target <= 1)).all()):
        raise ValueError("a probability is outside 0 to 1")
    return _reduced(_weighted(apply("binary_cross_entropy", p, target), weight), reduction)


@decomposition("binary_cross_entropy_backward")
def binary_cross_entropy_backward(
    g: Tensor, p: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = MEAN
) -> Tensor:
    return _shares(g, _weighted((p - target) / ((1 - p) * p).clamp_min(1e-12), weight), reduction)


@decomposition("binary_cross_entropy_with_logits", runs_on_gpu=True)
def binary_cross_entropy_with_logits(
    x: Tensor, target: Tensor, weight: Any = None, positive_weight: Tensor | None = None, reduction: int = MEAN
) -> Tensor:
    x, target = (each.to(torch.result_type(x, target)) for each in (x, target))
    losses = apply("binary_cross_entropy_with_logits", x, target)
    if positive_weight is not None:
        losses = losses + (positive_weight - 1) * target * apply("softplus", -x)
    return _reduced(_weighted(losses, weight), reduction)


def _labels(x: Tensor, target: Tensor, weight: Tensor | None, ignored: int) -> tuple[int, Tensor, Tensor, Tensor]:
    """The axis of the classes, an index along it, where the label is ignored, and each label's weight."""
    axis = min(x.dim() - 1, 1)
    target = target.reshape(()) if x.dim() == 1 else target
    if target.shape != x.shape[:axis] + x.shape[axis + 1 :] or (weight is not None and len(weight) != x.shape[axis]):
        raise ValueError("the shapes do not fit")
    is_ignored = target == ignored
    labels = target.long().masked_fill(is_ignored, 0)
    if bool(((labels < 0) | (labels >= x.shape[axis])).any()):
        raise ValueError("a label is out of range")
    weights = x.new_ones(target.shape) if weight is None else weight.take(labels)
    return axis, labels.unsqueeze(axis), is_ignored, weights.masked_fill(is_ignored, 0)


@decomposition("nll_loss_forward nll_loss2d_forward", runs_on_gpu=True)
def nll_loss(x: Tensor, target: Tensor, weight: Tensor | None, reduction: int, ignored: int) -> tuple[Tensor, Tensor]:
    axis, index, is_ignored, weights = _labels(x, target, weight, ignored)
    losses = (-x.gather(axis, index).squeeze(axis) * weights).masked_fill(is_ignored, 0)
    if reduction == NONE:
        return losses, weights.sum() if x.dim() == 1 else x.new_zeros(())
    return losses.sum() / weights.sum() if reduction == MEAN else losses.sum(), weights.sum()


@decomposition("nll_loss_backward nll_loss2d_backward")
def nll_loss_backward(
    g: Tensor, x: Tensor, target: Tensor, weight: Tensor | None, reduction: int, ignored: int, total_weight: Tensor
) -> Tensor:
    axis, index, is_ignored, weights = _labels(x, target, weight, ignored)
    shares = (-weights * (g / total_weight if reduction == MEAN else g)).masked_fill(is_ignored, 0)
    return x.new_zeros(x.shape).scatter_(axis, index, shares.unsqueeze(axis))


def _margins(x: Tensor, target: Tensor, margin: float, weight: Tensor | None) -> tuple[Tensor, Tensor, Any]:
    """By how much each wrong class comes too close, the index of the right one, and a factor for each sample."""
    rows, index = torch.atleast_2d(x), target.reshape(-1, 1)
    if len(index) != len(rows) or bool(((index < 0) | (index >= rows.shape[1])).any()):
        raise ValueError("the labels do not fit")
    excess = (margin - rows.gather(1, index) + rows).relu().scatter(1, index, 0)
    return excess, index, (1 if weight is None else weight.take(index)) / rows.shape[1]


@decomposition("multi_margin_loss", runs_on_gpu=True)
def multi_margin_loss(
    x: Tensor, target: Tensor, power: float = 1, margin: float = 1, weight: Any = None, reduction: int = MEAN
) -> Tensor:
    excess, _, factor = _margins(x, target, margin, weight)
    return _reduced((excess.pow(power) * factor).sum(1).view(target.shape), reduction)


@decomposition("multi_margin_loss_backward")
def multi_margin_loss_backward(
    g: Tensor, x: Tensor, target: Tensor, power: float, margin: float, weight: Any = None, reduction: int = MEAN
) -> Any:
    excess, index, factor = _margins(x, target, margin, weight)
    slopes = (excess.sign() if power == 1 else 2 * excess) * factor
    slopes = slopes.scatter(1, index, -slopes.sum(1, keepdim=True))
    return aten.mul(slopes, g.reshape(-1, 1) / (len(index) if reduction == MEAN else 1)).view(x.shape)
