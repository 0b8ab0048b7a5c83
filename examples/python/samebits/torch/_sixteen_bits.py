"""The usual layers on 16-bit tensors, straight to the library, with the bits of the table."""

from functools import partial
from typing import Any

from torch import Tensor

from .. import _core
from . import _arithmetic, _attention, _frozen, _products
from ._autograd import is_tracked
from ._handlers import Handler
from ._kernels import apply, context, has_back_end, product_method


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None, stored: Tensor | None = None) -> Any:
    """`stored` is the weight's transpose, if that is what the model holds."""
    if weight.dtype is not input.dtype or weight.dim() != 2 or input.dim() == 0:
        return NotImplemented
    *lead, inputs = input.shape
    outputs, width = weight.shape
    if width != inputs or (bias is not None and (bias.dtype is not input.dtype or bias.shape != (outputs,))):
        return NotImplemented
    out, method = input.new_empty((*lead, outputs)), product_method()
    held = (weight if stored is None else stored, bias)
    if method == "blocked" and (
        packed := _frozen.packed_for(held, stored is None, lambda: _core.PackedLinear16(weight, bias))
    ):
        packed(context(), input, out)
    else:
        _core.linear(context(), method, input, weight, bias, out)
    return out


def addmm(input: Tensor, *factors: Tensor, **options: Any) -> Any:
    if options or len(factors) != 2 or factors[1].dim() != 2 or factors[0].dim() != 2:
        return NotImplemented
    return linear(factors[0], factors[1].t(), input, factors[1])


def _attend(query: Tensor, *args: Any, **options: Any) -> Any:
    dropout = args[3] if len(args) > 3 else options.get("dropout_p", 0)
    return (
        _attention.attention_of_any_dtype(query, *args, **options) if dropout == 0 and len(args) > 1 else NotImplemented
    )


def _combine(name: str, a: Tensor, b: Any) -> Any:
    is_alike = isinstance(b, Tensor) and b.dtype is a.dtype and b.is_cpu == a.is_cpu
    return apply(name, a, b) if is_alike else NotImplemented


_LAYERS: dict[Handler, Handler] = {
    _products.linear: linear,
    _products.addmm: addmm,
    _attention.attention: _attend,
    _arithmetic.add: partial(_combine, "add"),
    _arithmetic.mul: partial(_combine, "multiply"),
}


def run(handler: Handler, args: Any, options: dict[str, Any]) -> Any:
    """NotImplemented leaves the call to the table, which also raises PyTorch's errors."""
    layer = _LAYERS.get(handler)
    if layer is None or not has_back_end(args[0]) or is_tracked(*args, *options.values()) or "out" in options:
        return NotImplemented
    try:
        return layer(*args, **options)
    except (TypeError, ValueError, AttributeError):
        return NotImplemented
