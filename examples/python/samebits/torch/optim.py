"""The C++ library's optimisers, with the settings and the state keys of PyTorch's. They need no `invariant()` block."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from .. import _core
from ._errors import UnsupportedError
from ._kernels import context
from ._steps import adam_step, changing, sgd_step

__all__ = ["SGD", "Adam", "AdamW", "clip_grad_norm_"]

#: They choose among PyTorch's own implementations. Its optimisers look for them in a state that they load.
_IMPLEMENTATION = {"foreach": None, "fused": None, "differentiable": False}


class _Optimizer(torch.optim.Optimizer):
    _has_own_kernels = True

    def __init__(self, params: ParamsT, defaults: dict[str, Any]) -> None:
        super().__init__(params, defaults | _IMPLEMENTATION)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        self._check(self.defaults | param_group)
        super().add_param_group(param_group)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """`load_state_dict` calls this too. A state of release 0.2 lacks some settings."""
        for group in state["param_groups"]:
            group.update(self._later_settings() | _IMPLEMENTATION | group)
            self._check(group)
        if "defaults" in state:
            state["defaults"] = self._later_settings() | _IMPLEMENTATION | state["defaults"]
        super().__setstate__(state)

    def _later_settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def _check(self, group: dict[str, Any]) -> None:
        if group["differentiable"]:
            raise UnsupportedError("samebits does not cover differentiable=True: use torch.optim under enable()")
        # A step on nothing checks the rest.
        self._update(torch.zeros(0, device="cpu"), torch.zeros(0, device="cpu"), {}, group)

    def _update(self, weights: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        raise NotImplementedError

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        """One step for each parameter that has a gradient."""
        with torch.enable_grad():
            loss = None if closure is None else closure()
        for group in self.param_groups:
            if group["differentiable"]:
                self._check(group)
            for weights in group["params"]:
                if weights.grad is not None:
                    gradient = -weights.grad.detach() if group["maximize"] else weights.grad
                    self._update(weights, gradient, self.state[weights], group)
        return loss


class SGD(_Optimizer):
    """Stochastic gradient descent, with momentum if you set it."""

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        momentum: float = 0,
        *,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        maximize: bool = False,
    ) -> None:
        settings = {"lr": lr, "momentum": momentum, "weight_decay": weight_decay, "nesterov": nesterov}
        super().__init__(params, settings | {"dampening": dampening, "maximize": maximize})

    def _later_settings(self) -> dict[str, Any]:
        return {"dampening": 0, "maximize": False}

    def _update(self, weights: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        if group["nesterov"] and group["dampening"] != 0:
            raise ValueError("nesterov needs a dampening of 0")
        is_first = state.get("momentum_buffer") is None
        if group["momentum"] != 0 and is_first:
            state["momentum_buffer"] = torch.zeros_like(weights)
        sgd_step(weights, gradient, state["momentum_buffer"] if group["momentum"] != 0 else None, is_first, group)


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
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        settings = {"lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay}
        super().__init__(params, self._later_settings() | settings | {"amsgrad": amsgrad, "maximize": maximize})

    def _later_settings(self) -> dict[str, Any]:
        return {"amsgrad": False, "maximize": False, "capturable": False, "decoupled_weight_decay": self._decoupled}

    def _update(self, weights: Tensor, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> None:
        if not state:
            state.update(step=0, exp_avg=torch.zeros_like(weights), exp_avg_sq=torch.zeros_like(weights))
        if group["amsgrad"] and "max_exp_avg_sq" not in state:
            state["max_exp_avg_sq"] = torch.zeros_like(weights)
        step = int(state["step"]) + 1
        moments = state["exp_avg"], state["exp_avg_sq"], state["max_exp_avg_sq"] if group["amsgrad"] else None
        adam_step(weights, gradient, moments, step, self._decoupled or group["decoupled_weight_decay"], group)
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
        amsgrad: bool = False,
        *,
        maximize: bool = False,
    ) -> None:
        super().__init__(params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize)


def clip_grad_norm_(parameters: Tensor | Iterable[Tensor], max_norm: float) -> Tensor:
    """Scales the gradients so that their joint norm is at most about `max_norm`, and returns the norm that they had."""
    gradients = [x.grad for x in ([parameters] if isinstance(parameters, Tensor) else parameters) if x.grad is not None]
    with changing(*gradients) as flat:
        norm = _core.clip_by_norm(context(), flat, max_norm)
    return torch.tensor(norm, dtype=gradients[0].dtype if gradients else None)
