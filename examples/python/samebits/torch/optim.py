"""The C++ library's optimisers, with the settings and the state keys of PyTorch's. They need no `invariant()` block."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from .. import _core
from ._kernels import context

__all__ = ["SGD", "Adam", "AdamW", "clip_grad_norm_"]


@contextlib.contextmanager
def _changing(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Each as one axis. PyTorch is told of the change."""
    flat = tuple(x.detach().reshape(-1) for x in tensors)
    yield flat
    for x, values in zip(tensors, flat, strict=True):
        if values.data_ptr() != x.data_ptr():
            x.detach().copy_(values.view(x.shape))
        torch.autograd.graph.increment_version(x)


class _Optimizer(torch.optim.Optimizer):
    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        super().__init__(params, defaults)
        # A step on nothing checks the settings.
        for group in self.param_groups:
            self._update(torch.zeros(0), torch.zeros(0), {}, group)

    def _update(self, weights: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """One step for each parameter that has a gradient."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            for weights in group["params"]:
                if weights.grad is not None:
                    self._update(weights, weights.grad.detach().reshape(-1), self.state[weights], group)
        return loss


class SGD(_Optimizer):
    """Stochastic gradient descent, with momentum if you set it."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-3, momentum: float = 0, *, weight_decay: float = 0, nesterov: bool = False
    ) -> None:
        super().__init__(params, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay, "nesterov": nesterov})

    def _update(self, weights: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        if group["momentum"] != 0 and state.get("momentum_buffer") is None:
            state["momentum_buffer"] = torch.zeros_like(weights)
        with _changing(weights, *([state["momentum_buffer"]] if group["momentum"] != 0 else [])) as (flat, *velocity):
            settings = float(group["lr"]), group["momentum"], group["weight_decay"], group["nesterov"]
            _core.sgd_step(context(), flat, gradient, velocity[0] if velocity else None, *settings)


class Adam(_Optimizer):
    """Adam. The weight decay is added to the gradient."""

    _decoupled = False

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay})

    def _update(self, weights: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        if not state:
            state.update(step=0, exp_avg=torch.zeros_like(weights), exp_avg_sq=torch.zeros_like(weights))
        step = int(state["step"]) + 1
        with _changing(weights, state["exp_avg"], state["exp_avg_sq"]) as (flat, mean, square):
            settings = float(group["lr"]), group["betas"], group["eps"], group["weight_decay"], self._decoupled
            _core.adam_step(context(), flat, gradient, mean, square, step, *settings)
        state["step"] = step


class AdamW(Adam):
    """Adam, with a weight decay that shrinks the weights."""

    _decoupled = True

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay)


def clip_grad_norm_(parameters: Tensor | Iterable[Tensor], max_norm: float) -> Tensor:
    """Scales the gradients so that their joint norm is at most about `max_norm`, and returns the norm that they had."""
    gradients = [x.grad for x in ([parameters] if isinstance(parameters, Tensor) else parameters) if x.grad is not None]
    with _changing(*gradients) as flat:
        norm = _core.clip_by_norm(context(), flat, max_norm)
    return torch.tensor(norm, dtype=gradients[0].dtype if gradients else None)
