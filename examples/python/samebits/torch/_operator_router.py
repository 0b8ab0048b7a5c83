"""The dispatch mode beneath `invariant()`, which mounts the table of kernels for one thread."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import _batch, _composites, _private
from ._autograd import is_tracked
from ._policy import Policy, current
from ._private import Operator
from ._table.route import Kind, route_of, tensors_in

_sequence_of = functools.cache(_private.sequence_of)
_whole_layer = functools.cache(_composites.whole_layer)


def _pytorchs(operator: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
    return operator(*args, **options)


class OperatorRouter(Policy, _private.DispatchMode):
    """Sees the ATen operators of whatever the function mode does not know or does not see."""

    #: The function whose operators these are.
    current_function: str | None = None

    def name_for(self, operator: Operator) -> str:
        is_alike = self.current_function in (None, operator.overloadpacket.__name__)
        return str(operator) if is_alike else f"{self.current_function} ({operator})"

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if types and any(map(_private.has_own_dispatch, tensors_in(args, kwargs or {}))):
            # The subclass has its say first, and its operators come back here.
            return NotImplemented
        outer, current.block = current.block, self
        try:
            with _private.without_function_modes():
                return self._run(func, args, kwargs or {})
        finally:
            current.block = outer

    def _watched(self, function: Callable[..., Any], *args: Any, **options: Any) -> Any:
        _private.push_dispatch_mode(self)
        try:
            return function(*args, **options)
        finally:
            _private.pop_dispatch_mode()

    def _run(self, operator: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
        route = route_of(operator)
        tensors = tensors_in(args, options)
        if self.current_function is None and is_tracked(*tensors):
            self.refuse(
                f"{operator} with gradients, from native code or with create_graph=True",
                "samebits.torch.enable() covers it",
            )
        if route.kind is Kind.SEQUENCE:
            if any(x.is_nested or x.layout is not torch.strided for x in tensors):
                return route.run(_pytorchs, self._watched, args, options)
            # A composite operator comes here whole under inference_mode.
            name = operator.name().removeprefix("aten::")
            out = _whole_layer(name)(*args, **options) if name in _composites.LAYERS else NotImplemented
            if out is not NotImplemented:
                return out
            sequence = _sequence_of(operator)
            if sequence is not None:
                return self._watched(sequence, *route.with_tensors(args), **options)
        elif route.kind is Kind.KERNEL:
            return route.run(_pytorchs, self._watched, args, options)
        if route.is_random and _batch.rows() is not None:
            self.refuse(
                f"{self.name_for(operator)} inside batch(), since its numbers would not belong to the samples",
                "Draw them outside the block, or from samebits.random",
            )
        if route.kind is Kind.UNCOVERED:
            return route.run(_pytorchs, self._watched, args, options)
        return operator(*route.with_tensors(args), **options)
