"""Activations, and the derivatives that autograd calls by name."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _functions
from .._functions import native_gradient
from .._kernels import apply
from .registry import aten, decomposition, kernel

kernel("gelu", runs_on_gpu=True)(_functions.gelu)
kernel("leaky_relu", runs_on_gpu=True)(_functions.leaky_relu)


def _gradient(name: str, g: Tensor, kept: Tensor) -> Tensor:
    if g.shape != kept.shape or g.dtype != kept.dtype:
        g, kept = (x.to(torch.result_type(g, kept)) for x in torch.broadcast_tensors(g, kept))
    return native_gradient(name, kept, g)


def _derivative(name: str) -> Callable[..., Tensor]:
    return lambda g, kept, *_: _gradient(name, g, kept)


for _name in ("tanh", "sigmoid", "silu", "mish", "hardsigmoid", "hardswish", "log_sigmoid"):
    kernel(f"{_name}_backward")(_derivative(_name))


@kernel("gelu_backward")
def gelu_backward(g: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    return _gradient("gelu" if approximate == "none" else "gelu_tanh", g, x)


@kernel("log_sigmoid_forward", runs_on_gpu=True)
def log_sigmoid(x: Tensor) -> tuple[Tensor, Tensor]:
    """The second result is for PyTorch's own backward pass."""
    return apply("log_sigmoid", x.contiguous()), x.new_zeros(x.shape)


@kernel("elu", runs_on_gpu=True)
def elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Tensor:
    if scale == input_scale == 1:
        return apply("elu", x, float(alpha))
    below = apply("multiply", apply("expm1", apply("multiply", x, float(input_scale))), float(alpha * scale))
    return torch.where(x > 0, apply("multiply", x, float(scale)), below)


@decomposition("elu_backward")
def elu_backward(g: Tensor, alpha: float, scale: float, input_scale: float, is_result: bool, kept: Tensor) -> Tensor:
    slope = kept + alpha * scale if is_result else (kept * input_scale).exp() * (alpha * scale)
    return g * torch.where(kept > 0, scale, slope * input_scale)


@decomposition("leaky_relu_backward")
def leaky_relu_backward(g: Tensor, x: Tensor, slope: float, is_result: bool) -> Tensor:
    if is_result and slope < 0:
        raise ValueError("the input was overwritten, and its sign is lost")
    return torch.where(x > 0, g, g * slope)


@kernel("softplus", runs_on_gpu=True)
def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    scaled = apply("multiply", x, float(beta))
    return torch.where(scaled > threshold, x, apply("divide", apply("softplus", scaled), float(beta)))


@decomposition("softplus_backward")
def softplus_backward(g: Tensor, x: Tensor, beta: float, threshold: float) -> Tensor:
    return torch.where(x * beta > threshold, g, g * (x * beta).sigmoid())


@decomposition("hardtanh_backward")
def hardtanh_backward(g: Tensor, x: Tensor, low: float, high: float) -> Tensor:
    return torch.where((x <= low) | (x >= high), 0, g)


@decomposition("hardshrink", runs_on_gpu=True)
def hardshrink(x: Tensor, reach: float = 0.5) -> Tensor:
    return torch.where(x.abs() <= reach, 0, x)


@decomposition("softshrink", runs_on_gpu=True)
def softshrink(x: Tensor, reach: float = 0.5) -> Tensor:
    if not 0 <= reach < math.inf:
        raise ValueError(f"lambd is {reach}")
    return torch.where(x.abs() <= reach, 0, x - x.sign() * reach)


@decomposition("hardshrink_backward softshrink_backward")
def shrink_backward(g: Tensor, x: Tensor, reach: float) -> Tensor:
    return torch.where(x.abs() <= reach, 0, g)


@decomposition("_prelu_kernel", runs_on_gpu=True)
def prelu(x: Tensor, slopes: Tensor) -> Tensor:
    return torch.where(x > 0, x, x * slopes)


@decomposition("_prelu_kernel_backward")
def prelu_backward(g: Tensor, x: Tensor, slopes: Tensor) -> tuple[Tensor, Tensor]:
    return torch.where(x > 0, g, g * slopes), torch.where(x > 0, 0, g * x)


@decomposition("rrelu_with_noise", runs_on_gpu=True)
def rrelu(
    x: Tensor, noise: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, generator: Any = None
) -> Any:
    if not training:
        return aten.leaky_relu(x, (lower + upper) / 2)
    return x * noise.uniform_(lower, upper, generator=generator).masked_fill_(x > 0, 1)


def _halves(x: Tensor, dim: int) -> tuple[Tensor, ...]:
    if x.dim() == 0 or x.shape[dim] % 2 != 0:
        raise ValueError("the axis has an odd size")
    return x.tensor_split(2, dim)


@decomposition("glu", runs_on_gpu=True)
def glu(x: Tensor, dim: int = -1) -> Tensor:
    value, gate = _halves(x, dim)
    return value * gate.sigmoid()


@decomposition("glu_backward")
def glu_backward(g: Tensor, x: Tensor, dim: int) -> Tensor:
    value, gate = _halves(x, dim)
    opened = gate.sigmoid()
    return torch.cat([g * opened, aten.sigmoid_backward(g * value, opened)], dim)
