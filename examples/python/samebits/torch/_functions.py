"""Elementwise functions of one tensor: the elementary ones, the activations and the powers."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .. import _core
from ._arithmetic import Operand, div, mul
from ._autograd import is_tracked, record
from ._dtypes import FLOATS, is_integral, require_float
from ._handlers import HANDLERS, covers
from ._kernels import apply, context
from ._layouts import result_for

#: The library's functions of one argument that PyTorch has under the same name.
FUNCTIONS = (
    *("exp", "exp2", "expm1", "log", "log2", "log1p", "sqrt", "erf", "erfc", "sin", "cos", "tanh", "sigmoid"),
    *("relu", "silu", "mish", "hardsigmoid", "hardswish"),
)
#: The backward passes that take the result, and not the input.
_DERIVED_FROM_RESULT = ("exp", "exp2", "sqrt", "tanh", "sigmoid")


def as_float(name: str, x: Tensor) -> Tensor:
    if x.dtype not in FLOATS:
        x = x.to(torch.get_default_dtype()) if is_integral(x) else x
        require_float(name, x)
    return x


def native_gradient(name: str, kept: Tensor, g: Tensor) -> Tensor:
    dx = result_for((g, kept))
    _core.map_backward(context(), name, kept, g, dx)
    return dx


def _plain_function(name: str, x: Tensor) -> Any:
    return F.gelu(x, approximate="tanh") if name == "gelu_tanh" else getattr(torch.ops.aten, name)(x)


def elementwise(name: str, x: Tensor, into: Tensor | None = None) -> Any:
    if name == "relu" and is_integral(x):
        return NotImplemented
    x = as_float(name, x)
    out = apply(name, x, into=into)
    if not is_tracked(x):
        return out
    kept = out if name in _DERIVED_FROM_RESULT else x
    return record(out, (x,), lambda g, kept: (native_gradient(name, kept, g),), partial(_plain_function, name), (kept,))


def _cover_function(name: str) -> None:
    HANDLERS[name] = lambda input, *, into=None: elementwise(name, input, into)


for _name in FUNCTIONS:
    _cover_function(_name)


@covers("gelu")
def gelu(input: Tensor, approximate: str = "none") -> Any:
    if approximate not in ("none", "tanh"):
        raise ValueError(f"approximate is {approximate!r}, but must be 'none' or 'tanh'")
    return elementwise("gelu" if approximate == "none" else "gelu_tanh", input)


@covers("leaky_relu")
def leaky_relu(input: Tensor, negative_slope: float = 0.01) -> Any:
    require_float("leaky_relu", input)
    if input.is_cpu and not is_tracked(input):
        return apply("leaky_relu", input, float(negative_slope))
    return mul(input, torch.ones_like(input).masked_fill_(input <= 0, negative_slope))


@covers("reciprocal")
def reciprocal(input: Tensor) -> Any:
    return div(1.0, input)


@covers("rsqrt")
def rsqrt(input: Tensor) -> Any:
    return div(1.0, elementwise("sqrt", input))


@covers("square")
def square(input: Tensor) -> Any:
    return mul(input, input)


@covers("pow")
def power(input: Operand, exponent: Operand) -> Any:
    """Small whole powers by multiplying, from the left."""
    if isinstance(input, Tensor) and is_integral(input) and isinstance(exponent, int):
        return NotImplemented
    if isinstance(exponent, Tensor) or not (abs(exponent) == 0.5 or abs(exponent) in range(17)):
        return NotImplemented
    x = as_float("pow", input)
    if exponent == 0:
        return record(torch.ones_like(x), (x,), lambda g: (torch.zeros_like(g),), lambda x: x**0)
    out = elementwise("sqrt", x) if abs(exponent) == 0.5 else x.clone() if exponent == 1 else x
    for _ in range(int(abs(exponent)) - 1):
        out = mul(out, x)
    return out if exponent > 0 else div(1.0, out)
