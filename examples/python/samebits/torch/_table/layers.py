"""Products, softmax, norms and attention, in the parts that PyTorch takes its layers apart to."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _attention, _channel_norms, _norms, _products, _softmax
from .._gpu import refuse_training
from .._handlers import HANDLERS
from .._kernels import rows_of
from .._layouts import image_for
from .registry import LEAVE_TO_PYTORCH, aten, decomposition, kernel

for _name in ("mm", "bmm", "mv", "dot", "vdot"):
    kernel(_name, runs_on_gpu=True)(HANDLERS[_name])
kernel("addmm addmv baddbmm", runs_on_gpu=True)(_products.addmm)


@decomposition("addbmm", runs_on_gpu=True)
def addbmm(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    return torch.addmm(x, a.transpose(0, 1).flatten(1), b.flatten(0, 1), beta=beta, alpha=alpha)


@decomposition("addr", runs_on_gpu=True)
def addr(x: Tensor, a: Tensor, b: Tensor, *, beta: float = 1, alpha: float = 1) -> Tensor:
    scaled = torch.outer(a, b) * alpha
    return scaled if beta == 0 else torch.add(scaled, x, alpha=beta)


@decomposition("linalg_cross", runs_on_gpu=True)
def cross(a: Tensor, b: Tensor, *, dim: int = -1) -> Tensor:
    if a.dim() != b.dim() or a.shape[dim] != 3 or b.shape[dim] != 3:
        raise ValueError("the axis must have 3 values")
    return a.roll(-1, dim) * b.roll(1, dim) - a.roll(1, dim) * b.roll(-1, dim)


def _cover_softmax(name: str) -> None:
    kernel(f"_{name}", runs_on_gpu=True)(lambda x, dim, _: HANDLERS[name](x, dim))
    kernel(f"_{name}_backward_data")(lambda g, y, dim, _: _softmax.softmax_gradient(name, y, g, dim))


_cover_softmax("softmax")
_cover_softmax("log_softmax")


def _statistics(rows: Tensor, epsilon: float) -> tuple[Tensor, Tensor]:
    return rows.mean(-1), (rows.var(-1, correction=0) + epsilon).rsqrt()


def _norm_gradients(g: Tensor, normal: Tensor, scale: Tensor, axes: list[int]) -> Tensor:
    """Of the input, where `g` is that of `normal`: the values less their mean over the axes, times `scale`."""
    return (g - g.mean(axes, True) - normal * (g * normal).mean(axes, True)) * scale


def _wanted(mask: Sequence[bool], *gradients: Tensor) -> tuple[Tensor | None, ...]:
    return tuple(each if is_wanted else None for each, is_wanted in zip(gradients, mask, strict=True))


@decomposition("native_layer_norm", runs_on_gpu=True)
def layer_norm(x: Tensor, shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, epsilon: float) -> Any:
    out = _norms.layer_norm(x, shape, weight, bias, epsilon)
    kept = (*x.shape[: x.dim() - len(shape)], *[1] * len(shape))
    return out, *(each.view(kept) for each in _statistics(rows_of(x, len(shape)), epsilon))


@decomposition("native_layer_norm_backward")
def layer_norm_backward(
    g: Tensor, x: Tensor, shape: Sequence[int], mean: Tensor, scale: Tensor, weight: Any, bias: Any, mask: Any
) -> Any:
    normal, rows = rows_of((x - mean) * scale, len(shape)), rows_of(g, len(shape))
    dx = _norm_gradients(rows if weight is None else rows * weight.reshape(-1), normal, scale.reshape(-1, 1), [1])
    return _wanted(mask, dx.view(x.shape), (rows * normal).sum(0).view(shape), rows.sum(0).view(shape))


@decomposition("native_group_norm", runs_on_gpu=True)
def group_norm(
    x: Tensor, weight: Any, bias: Any, samples: int, channels: int, area: int, groups: int, epsilon: float
) -> Any:
    out = _channel_norms.group_norm(x, groups, weight, bias, epsilon)
    return [out, *_statistics(x.reshape(samples, groups, channels // groups * area), epsilon)]


@decomposition("native_group_norm_backward")
def group_norm_backward(
    g: Tensor,
    x: Tensor,
    mean: Tensor,
    scale: Tensor,
    weight: Tensor | None,
    samples: int,
    channels: int,
    area: int,
    groups: int,
    mask: Sequence[bool],
) -> Any:
    shape = (samples, groups, channels // groups, area)
    g, scale = g.reshape(shape), scale[..., None, None]
    normal = (x.reshape(shape) - mean[..., None, None]) * scale
    dx = _norm_gradients(g if weight is None else g * weight.reshape(*shape[1:3], 1), normal, scale, [2, 3])
    return _wanted(mask, dx.reshape(x.shape), (g * normal).sum((0, 3)).flatten(), g.sum((0, 3)).flatten())


@decomposition("native_batch_norm _native_batch_norm_legit", runs_on_gpu=True)
def batch_norm(
    x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, training: bool, momentum: float, epsilon: float
) -> Any:
    if training and x.is_cuda:
        refuse_training("batch_norm in training mode")
        return LEAVE_TO_PYTORCH
    if training:
        mean, variance = _channel_norms.batch_statistics(x, (mean, variance), momentum)
    out = _channel_norms.batch_norm(x, weight, bias, mean, variance, False, 0, epsilon)
    return [out, mean, (variance + epsilon).rsqrt()] if training else [out, x.new_empty(0), x.new_empty(0)]


@decomposition("_native_batch_norm_legit.no_stats", runs_on_gpu=True)
def batch_norm_without_statistics(x: Tensor, weight: Any, bias: Any, *settings: Any) -> Any:
    return batch_norm(x, weight, bias, None, None, *settings)


@decomposition("cudnn_batch_norm", runs_on_gpu=True)
def cudnn_batch_norm(x: Tensor, *rest: Any) -> Any:
    """The last result is for cuDNN's backward pass."""
    out = batch_norm(x, *rest)
    return out if out is LEAVE_TO_PYTORCH else [*out, x.new_empty(0, dtype=torch.uint8)]


@decomposition("native_batch_norm_backward")
def batch_norm_backward(
    g: Tensor,
    x: Tensor,
    weight: Tensor | None,
    running_mean: Any,
    running_variance: Any,
    mean: Any,
    scale: Any,
    training: bool,
    epsilon: float,
    mask: Sequence[bool],
) -> Any:
    if not training:
        mean, scale = running_mean, (running_variance + epsilon).rsqrt()
    shape, axes = (-1, *[1] * (x.dim() - 2)), [0, *range(2, x.dim())]
    normal = (x - mean.view(shape)) * scale.view(shape)
    scale = (scale if weight is None else scale * weight).view(shape)
    dx = image_for(x.shape, x).copy_(_norm_gradients(g, normal, scale, axes) if training else g * scale)
    return [*_wanted(mask, dx, (g * normal).sum(axes), g.sum(axes))]


@decomposition("_weight_norm_interface", runs_on_gpu=True)
def weight_norm(v: Tensor, gain: Tensor, dim: int = 0) -> tuple[Tensor, Tensor]:
    norms = torch.norm_except_dim(v, 2, dim)
    return v * (gain / norms), norms


@decomposition("_weight_norm_interface_backward")
def weight_norm_backward(g: Tensor, v: Tensor, gain: Tensor, norms: Tensor, dim: int) -> tuple[Tensor, Tensor]:
    along = (g * v).sum_to_size(norms.shape) / norms
    return (g - v * (along / norms)) * (gain / norms), along


@decomposition("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout: float = 0,
    causal: bool = False,
    *,
    attn_mask: Any = None,
    scale: Any = None,
) -> Any:
    """The second result is for PyTorch's own backward pass."""
    out = _attention.attention_of_any_dtype(q, k, v, attn_mask, dropout, causal, scale, q.shape[1] != k.shape[1])
    return [out, q.new_full(q.transpose(1, 2).shape[:-1], math.nan).transpose(1, 2)]


@decomposition("_scaled_dot_product_flash_attention_for_cpu_backward")
def attention_backward(
    g: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    totals: Tensor,
    dropout: float,
    causal: bool,
    *,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
) -> Any:
    group = q.shape[1] // k.shape[1]
    k, v = (x.repeat_interleave(group, 1) for x in (k, v))
    dq, dk, dv, _ = _attention.gradients(g, q, k, v, attn_mask, causal, scale)
    return dq, *(aten.sum(x.unflatten(1, (-1, group)), [2]) for x in (dk, dv))
