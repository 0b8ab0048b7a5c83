"""One step of an optimiser on one tensor. The settings have PyTorch's names."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._kernels import apply, context


@contextlib.contextmanager
def changing(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Each as one axis. PyTorch is told of the change."""
    flat = tuple(x.detach().reshape(-1) for x in tensors)
    yield flat
    for x, values in zip(tensors, flat, strict=True):
        if values.data_ptr() != x.data_ptr():
            x.detach().copy_(values.view(x.shape))
        torch.autograd.graph.increment_version(x)


def _with_decay(gradient: Tensor, weights: Tensor, decay: float) -> Tensor:
    return gradient if decay == 0 else apply("fma", float(decay), weights, gradient)


def sgd_step(
    weights: Tensor, gradient: Tensor, velocity: Tensor | None, is_first: bool, settings: Mapping[str, Any]
) -> None:
    rate, momentum, decay = float(settings["lr"]), settings["momentum"], settings["weight_decay"]
    gradient = gradient.detach().reshape(-1)
    with changing(weights, *([] if velocity is None else [velocity])) as (flat, *rest):
        if rest and not is_first and settings["dampening"] != 0:
            gradient, decay = apply("multiply", _with_decay(gradient, flat, decay), 1.0 - settings["dampening"]), 0
        _core.sgd_step(
            context(), flat, gradient, rest[0] if rest else None, rate, momentum, decay, settings["nesterov"]
        )


def _whole_power(base: float, exponent: int) -> float:
    """As the library takes it, and not as the platform does."""
    power = 1.0
    while exponent > 0:
        power, base, exponent = power * base if exponent & 1 else power, base * base, exponent >> 1
    return power


def adam_step(
    weights: Tensor,
    gradient: Tensor,
    moments: tuple[Tensor, Tensor, Tensor | None],
    step: int,
    is_decoupled: bool,
    settings: Mapping[str, Any],
) -> None:
    """The moments are the mean, the mean square, and for AMSGrad the largest mean square so far."""
    rate, epsilon, decay = float(settings["lr"]), settings["eps"], settings["weight_decay"]
    betas = float(settings["betas"][0]), float(settings["betas"][1])
    gradient = gradient.detach().reshape(-1)
    with changing(weights, *(x for x in moments if x is not None)) as (flat, mean, square, *largest):
        # For AMSGrad the library moves the moments, and a copy of the weights.
        moved = flat.clone() if largest else flat
        _core.adam_step(context(), moved, gradient, mean, square, step, rate, betas, epsilon, decay, is_decoupled)
        if largest:
            largest[0].copy_(torch.where(largest[0] > square, largest[0], square))
            root = apply("divide", apply("sqrt", largest[0]), math.sqrt(1 - _whole_power(betas[1], step)))
            direction = apply("divide", mean, apply("add", root, float(epsilon)))
            shrunk = apply("multiply", flat, 1.0 - rate * decay) if is_decoupled else flat
            _core.map(context(), "fma", flat, -rate / (1 - _whole_power(betas[0], step)), direction, shrunk)
