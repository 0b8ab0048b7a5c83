"""The fused steps of PyTorch's optimisers. Their other forms are sequences of arithmetic."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .._steps import adam_step, sgd_step
from .registry import decomposition

Tensors = Sequence[Tensor]


def _gradients(gradients: Tensors, maximize: bool, scale: Tensor | None, found_inf: Tensor | None) -> Any:
    """With the place of each. A gradient scaler may call the step off."""
    for place, g in enumerate(() if found_inf is not None and bool(found_inf == 1) else gradients):
        g = g if scale is None else g.div_(scale)
        yield place, -g if maximize else g


@decomposition("_fused_sgd_ _fused_sgd_.tensor_lr")
def fused_sgd(
    weights: Tensors,
    gradients: Tensors,
    velocities: Tensors,
    *,
    is_first_step: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **settings: Any,
) -> None:
    for i, g in _gradients(gradients, settings["maximize"], grad_scale, found_inf):
        velocity = None if not velocities else velocities[i].zero_() if is_first_step else velocities[i]
        sgd_step(weights[i], g, velocity, is_first_step, settings)


def _fused_adam(
    is_decoupled: bool,
    weights: Tensors,
    gradients: Tensors,
    means: Tensors,
    squares: Tensors,
    largest_squares: Tensors,
    steps: Tensors,
    *,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **settings: Any,
) -> None:
    settings["betas"] = settings["beta1"], settings["beta2"]
    for i, g in _gradients(gradients, settings["maximize"], grad_scale, found_inf):
        largest = largest_squares[i] if settings["amsgrad"] else None
        adam_step(weights[i], g, (means[i], squares[i], largest), int(steps[i]), is_decoupled, settings)


decomposition("_fused_adam_ _fused_adam_.tensor_lr")(partial(_fused_adam, False))
decomposition("_fused_adamw_ _fused_adamw_.tensor_lr")(partial(_fused_adam, True))


@decomposition("_fused_adagrad_ _fused_adagrad_.tensor_lr")
def fused_adagrad(
    weights: Tensors,
    gradients: Tensors,
    totals: Tensors,
    steps: Tensors,
    *,
    lr: float,
    lr_decay: float,
    weight_decay: float,
    eps: float,
    maximize: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
) -> None:
    for i, g in _gradients(gradients, maximize, grad_scale, found_inf):
        g = g if weight_decay == 0 else torch.add(g, weights[i], alpha=weight_decay)
        rate = float(lr) / (1 + (int(steps[i]) - 1) * lr_decay)
        weights[i].addcdiv_(g, totals[i].addcmul_(g, g).sqrt() + eps, value=-rate)
