"""A warning for an optimiser that would spoil exact gradients with PyTorch's own kernels."""

import functools

import torch
from torch.optim.optimizer import register_optimizer_step_pre_hook

from ._parameter_gradients import known_gradient_of
from ._policy import current, process


def _warn(optimizer: torch.optim.Optimizer, *_: object) -> None:
    kind = type(optimizer)
    if current.block is not None or process.is_enabled or hasattr(kind, "_has_own_kernels"):
        return
    topic = f"optimizer {id(optimizer)}"
    if process.policy.has_warned(topic):
        return
    gradients = (known_gradient_of(each) for group in optimizer.param_groups for each in group["params"])
    if any(each is not None and each.written_in is not None for each in gradients):
        process.policy.warn_once(
            topic,
            f"{kind.__name__} steps on PyTorch's own kernels after an exact backward pass, so the weights depend on "
            "the CPU",
            "Use an optimiser of samebits.torch.optim, or call step() inside samebits.torch.invariant().",
        )


@functools.cache
def watch_optimizers() -> None:
    register_optimizer_step_pre_hook(_warn)
