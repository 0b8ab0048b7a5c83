"""The table of the operations that samebits supplies, and how they join the autograd graph."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import torch
from torch import Tensor
from torch._C import _any_requires_grad

from . import _batch, _frozen
from ._errors import UnsupportedError
from ._gradients import gradient_of
from ._kernels import FLOATS
from ._origin import Form

Handler: TypeAlias = Callable[..., Any]
Rule: TypeAlias = Callable[..., Sequence[Tensor | None]]
_H = TypeVar("_H", bound=Handler)

#: By the name that the function, the method and the ATen operator share. A handler has PyTorch's parameters. It returns
#: NotImplemented for integers and the like, which the allow-list then judges.
HANDLERS: dict[str, Handler] = {}


def covers(*names: str) -> Callable[[_H], _H]:
    def register(handler: _H) -> _H:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def require_float(name: str, x: Tensor) -> None:
    if x.dtype not in FLOATS:
        raise UnsupportedError(f"{name} on {x.dtype}")


def is_integral(x: Tensor) -> bool:
    return not x.dtype.is_floating_point and not x.dtype.is_complex


def tensors_of(*values: object) -> tuple[Tensor | None, ...]:
    return tuple(each if isinstance(each, Tensor) else None for each in values)


def is_tracked(*inputs: object) -> bool:
    return torch.is_grad_enabled() and _any_requires_grad(*inputs)


class Samebits(torch.autograd.Function):
    """Attaches a rule to results that are computed already."""

    @staticmethod
    def forward(ctx: Any, parts: tuple[Any, ...], *_: Any) -> Any:
        out, ctx.to_save, ctx.kept = parts
        return out

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        if torch.is_grad_enabled():
            raise UnsupportedError("samebits does not cover a backward pass with create_graph=True")
        # Reading them also refuses a second pass, and a tensor that was changed in place.
        saved = ctx.saved_tensors
        if not gradients[0].is_cpu:
            raise UnsupportedError("samebits does not cover a backward pass on a GPU")
        rule, inputs, rows, _ = ctx.kept
        outer, _batch.current.rows = _batch.current.rows, rows
        try:
            with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
                for each in inputs:
                    if isinstance(each, torch.nn.Parameter) and each.requires_grad:
                        gradient_of(each).pending()
                        # A fused optimiser changes it without PyTorch's counting that.
                        _frozen.ENTRIES.pop(id(each), None)
                results = rule(*gradients, *saved)
        finally:
            _batch.current.rows = outer
        if not torch._C._autograd._get_current_graph_task_keep_graph():
            # It holds the activations.
            del ctx.kept
        return None, *results


def record(
    out: Any, inputs: Sequence[object], rule: Rule, saved: tuple[Tensor | None, ...] = (), form: Form = Form.GENERAL
) -> Any:
    """`rule(*gradients of out, *saved)` gives a gradient or None for each input. What it reads must be in `saved`.

    `out` is a new tensor, or a tuple of them. The rule must not hold it, which would be a cycle.
    """
    if torch.is_grad_enabled() and _any_requires_grad(*inputs):
        return Samebits.apply((out, saved, (rule, inputs, _batch.current.rows, form)), *inputs)
    return out
