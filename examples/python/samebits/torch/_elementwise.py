"""Arithmetic, the functions and the activations."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _core
from ._errors import UnsupportedError
from ._handlers import HANDLERS, covers, is_integral, is_tracked, record, require_float, tensors_of
from ._kernels import FLOATS, apply, context
from ._origin import Form
from ._sums_back import unbroadcast

Operand = Any


def _promoted(name: str, a: Operand, b: Operand, always_float: bool = False) -> tuple[Operand, Operand] | None:
    """By PyTorch's rules. None if the result is of integers."""
    if (
        isinstance(a, Tensor)
        and a.dtype in FLOATS
        and (type(b) is float or (isinstance(b, Tensor) and b.dtype is a.dtype and a.is_cpu == b.is_cpu))
    ):
        return a, b
    dtype = torch.result_type(a, b)
    if not dtype.is_floating_point and not dtype.is_complex:
        if not always_float:
            return None
        dtype = torch.get_default_dtype()
    if dtype not in FLOATS:
        raise UnsupportedError(f"{name} on {dtype}")
    tensors = [each for each in (a, b) if isinstance(each, Tensor)] or [a := torch.tensor(a, dtype=dtype)]
    device = next((each.device for each in tensors if not each.is_cpu), None)
    a, b = (
        each.to(device if each.dim() == 0 else None, dtype) if isinstance(each, Tensor) else float(each)
        for each in (a, b)
    )
    return a, b


def _scaled_sum(name: str, a: Operand, b: Operand, factor: float) -> Any:
    both = _promoted(name, a, b)
    if both is None:
        return NotImplemented
    a, b = both
    out = (
        apply("add", a, b)
        if factor == 1
        else apply("subtract", a, b)
        if factor == -1
        else apply("fma", float(factor), b, a)
    )
    return record(out, (a, b), lambda g: (unbroadcast(a, g), unbroadcast(b, g, float(factor))), (), Form.ELEMENTWISE)


@covers("add", "__radd__")
def add(input: Operand, other: Operand, *, alpha: float = 1) -> Any:
    return _scaled_sum("add", input, other, alpha)


@covers("sub", "subtract")
def sub(input: Operand, other: Operand, *, alpha: float = 1) -> Any:
    return _scaled_sum("sub", input, other, -alpha)


@covers("rsub", "__rsub__")
def rsub(input: Operand, other: Operand, alpha: float = 1) -> Any:
    return _scaled_sum("sub", other, input, -alpha)


@covers("mul", "multiply", "__rmul__")
def mul(input: Operand, other: Operand) -> Any:
    both = _promoted("mul", input, other)
    if both is None:
        return NotImplemented
    a, b = both
    needed = tensors_of(is_tracked(b) and a, is_tracked(a) and b)
    return record(
        apply("multiply", a, b),
        both,
        lambda g, *_: (unbroadcast(a, g, b), unbroadcast(b, g, a)),
        needed,
        Form.ELEMENTWISE,
    )


@covers("_foreach_mul_")
def foreach_mul_(tensors: Sequence[Tensor], other: Operand) -> None:
    for x, factor in zip(tensors, other if isinstance(other, Sequence) else [other] * len(tensors), strict=True):
        x.copy_(mul(x, factor))


@covers("div", "divide", "true_divide")
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Any:
    both = None if rounding_mode else _promoted("div", input, other, always_float=True)
    if both is None:
        return NotImplemented
    a, b = both
    b_learns = isinstance(b, Tensor) and b.requires_grad

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        share = apply("divide", g, b)
        return unbroadcast(a, share), unbroadcast(b, share, -apply("divide", a, b)) if b_learns else None

    return record(apply("divide", a, b), both, rule, tensors_of(b, b_learns and a), Form.ELEMENTWISE)


@covers("__rdiv__", "__rtruediv__")
def rdiv(input: Tensor, other: Operand) -> Any:
    return div(other, input)


@covers("addcmul")
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1) -> Any:
    product = mul(tensor1, tensor2)
    return product if product is NotImplemented else add(input, product, alpha=value)


@covers("addcdiv")
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1) -> Any:
    return add(input, div(tensor1, tensor2), alpha=value)


@covers("lerp")
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Any:
    require_float("lerp", input)
    t = weight if isinstance(weight, Tensor) else float(weight)

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        rest = apply("subtract", 1.0, torch.as_tensor(t, dtype=g.dtype))
        return unbroadcast(input, g, rest), unbroadcast(end, g, t), unbroadcast(t, g, apply("subtract", end, input))

    needed = (input, end, t) if isinstance(t, Tensor) else ()
    return record(apply("lerp", input, end, t), (input, end, t), rule, needed, Form.ELEMENTWISE)


def _as_float(name: str, x: Tensor) -> Tensor:
    if x.dtype not in FLOATS:
        x = x.to(torch.get_default_dtype()) if is_integral(x) else x
        require_float(name, x)
    return x


def backward_of(name: str, kept: Tensor, g: Tensor) -> Tensor:
    dx = g.new_empty(g.shape)
    _core.map_backward(context(), name, kept, g, dx)
    return dx


def _gradient(name: str, g: Tensor, kept: Tensor) -> Tensor:
    if name == "exp":
        return apply("multiply", g, kept)
    if name == "log":
        return apply("divide", g, kept)
    if name == "sqrt":
        return apply("divide", g, apply("add", kept, kept))
    if name == "erf":
        density = apply("exp", -apply("multiply", kept, kept))
        return apply("multiply", g, apply("multiply", density, 1.1283791670955126))  # 2 / sqrt(pi)
    return backward_of(name, kept, g)


def function(name: str, x: Tensor) -> Any:
    if name == "relu" and is_integral(x):
        return NotImplemented
    x = _as_float(name, x)
    out = apply(name, x)
    kept = out if name in ("exp", "sqrt", "tanh", "sigmoid") else x
    return record(out, (x,), lambda g, kept: (_gradient(name, g, kept),), (kept,))


def _cover_function(name: str) -> None:
    HANDLERS[name] = lambda input: function(name, input)


for _name in ("exp", "log", "sqrt", "erf", "tanh", "sigmoid", "relu", "silu"):
    _cover_function(_name)


@covers("gelu")
def gelu(input: Tensor, approximate: str = "none") -> Any:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate is {approximate!r}, but must be 'none' or 'tanh'")
    return function("gelu" if approximate == "none" else "gelu_tanh", input)


@covers("leaky_relu")
def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Any:
    require_float("leaky_relu", input)
    return mul(input, torch.ones_like(input).masked_fill_(input <= 0, negative_slope))


@covers("reciprocal")
def reciprocal(input: Tensor) -> Any:
    return div(1.0, input)


@covers("rsqrt")
def rsqrt(input: Tensor) -> Any:
    return div(1.0, function("sqrt", input))


@covers("square")
def square(input: Tensor) -> Any:
    return mul(input, input)


@covers("pow")
def power(input: Operand, exponent: Operand) -> Any:
    """Small whole powers by multiplying, from the left."""
    if isinstance(input, Tensor) and is_integral(input) and isinstance(exponent, int):
        return NotImplemented
    if isinstance(exponent, Tensor) or not (abs(exponent) == 0.5 or abs(exponent) in range(17)):
        raise UnsupportedError("pow with an exponent other than a half or a whole number up to 16")
    x = _as_float("pow", input)
    if exponent == 0:
        return record(torch.ones_like(x), (x,), lambda g: (torch.zeros_like(g),))
    out = function("sqrt", x) if abs(exponent) == 0.5 else x.clone() if exponent == 1 else x
    for _ in range(int(abs(exponent)) - 1):
        out = mul(out, x)
    return out if exponent > 0 else div(1.0, out)
