"""Elementwise operations. Inputs broadcast, all but one may be Python numbers, and `out` may be an input."""

from . import _core
from ._arrays import Array, as_array, broadcast_shape, default_context, is_tensor, number_beside, promoted_result
from ._core import Context

# `pow` is left out, so that `from samebits import *` does not hide the built-in one.
__all__ = [
    "add",
    "atan2",
    "binary_cross_entropy",
    "binary_cross_entropy_with_logits",
    "cos",
    "divide",
    "elu",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "fma",
    "gelu",
    "gelu_tanh",
    "hardsigmoid",
    "hardswish",
    "leaky_relu",
    "lerp",
    "log",
    "log1p",
    "log2",
    "log_sigmoid",
    "mish",
    "multiply",
    "relu",
    "selu",
    "sigmoid",
    "silu",
    "sin",
    "softplus",
    "sqrt",
    "subtract",
    "tanh",
]


@_core.with_short_way
def _map(operation: str, out: Array, ctx: Context | None, **given: Array) -> Array:
    arrays = {name: as_array(name, x) for name, x in given.items() if type(x) not in (int, float)}
    if not arrays:
        raise TypeError(f"{' or '.join(given)} must be an array, which gives the dtype")
    shape = broadcast_shape(**{name: x.shape for name, x in arrays.items()})
    out = promoted_result(list(arrays.values()), shape, out)
    on_gpu = is_tensor(out) and out.is_cuda
    inputs = (arrays[name] if name in arrays else number_beside(out, x) if on_gpu else x for name, x in given.items())
    _core.map(ctx or default_context(), operation, out, *inputs)
    return out


def exp(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """e to the x, correctly rounded."""
    return _map("exp", out, ctx, x=x)


def log(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The natural logarithm, correctly rounded."""
    return _map("log", out, ctx, x=x)


def tanh(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The hyperbolic tangent, correctly rounded."""
    return _map("tanh", out, ctx, x=x)


def sigmoid(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """1 / (1 + exp(-x)), correctly rounded."""
    return _map("sigmoid", out, ctx, x=x)


def erf(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The error function, correctly rounded."""
    return _map("erf", out, ctx, x=x)


def erfc(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """1 - erf(x), correctly rounded."""
    return _map("erfc", out, ctx, x=x)


def exp2(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """2 to the x, correctly rounded."""
    return _map("exp2", out, ctx, x=x)


def expm1(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """exp(x) - 1, correctly rounded."""
    return _map("expm1", out, ctx, x=x)


def log2(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The logarithm in base 2, correctly rounded."""
    return _map("log2", out, ctx, x=x)


def log1p(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """log(1 + x), correctly rounded."""
    return _map("log1p", out, ctx, x=x)


def sin(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The sine, correctly rounded."""
    return _map("sin", out, ctx, x=x)


def cos(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The cosine, correctly rounded."""
    return _map("cos", out, ctx, x=x)


def pow(base: Array, exponent: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The base to the power of the exponent, correctly rounded."""
    return _map("pow", out, ctx, base=base, exponent=exponent)


def atan2(a: Array, b: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The angle of the point (b, a), from -pi to pi, correctly rounded."""
    return _map("atan2", out, ctx, a=a, b=b)


def sqrt(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The square root, correctly rounded."""
    return _map("sqrt", out, ctx, x=x)


def gelu(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x / 2 * (1 + erf(x / sqrt(2)))."""
    return _map("gelu", out, ctx, x=x)


def gelu_tanh(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The approximation of gelu through tanh."""
    return _map("gelu_tanh", out, ctx, x=x)


def silu(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x * sigmoid(x)."""
    return _map("silu", out, ctx, x=x)


def relu(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x where it is positive or NaN, and otherwise +0."""
    return _map("relu", out, ctx, x=x)


def leaky_relu(x: Array, slope: Array = 0.01, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x where it is positive, and otherwise x * slope."""
    return _map("leaky_relu", out, ctx, x=x, slope=slope)


def elu(x: Array, alpha: Array = 1.0, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x where it is positive, and otherwise alpha * expm1(x)."""
    return _map("elu", out, ctx, x=x, alpha=alpha)


def selu(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """elu with the constants of self-normalising networks."""
    return _map("selu", out, ctx, x=x)


def softplus(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """log(1 + exp(x)), without overflow."""
    return _map("softplus", out, ctx, x=x)


def log_sigmoid(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """log(sigmoid(x)), without underflow."""
    return _map("log_sigmoid", out, ctx, x=x)


def mish(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x * tanh(softplus(x))."""
    return _map("mish", out, ctx, x=x)


def hardsigmoid(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x / 6 + 1 / 2, kept from 0 to 1."""
    return _map("hardsigmoid", out, ctx, x=x)


def hardswish(x: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """x * hardsigmoid(x)."""
    return _map("hardswish", out, ctx, x=x)


def binary_cross_entropy(p: Array, target: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """The loss of each probability against its target. It is NaN for a p outside 0 to 1."""
    return _map("binary_cross_entropy", out, ctx, p=p, target=target)


def binary_cross_entropy_with_logits(
    x: Array, target: Array, *, out: Array = None, ctx: Context | None = None
) -> Array:
    """The loss of each sigmoid(x) against its target."""
    return _map("binary_cross_entropy_with_logits", out, ctx, x=x, target=target)


def add(a: Array, b: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """a + b."""
    return _map("add", out, ctx, a=a, b=b)


def subtract(a: Array, b: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """a - b."""
    return _map("subtract", out, ctx, a=a, b=b)


def multiply(a: Array, b: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """a * b."""
    return _map("multiply", out, ctx, a=a, b=b)


def divide(a: Array, b: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """a / b."""
    return _map("divide", out, ctx, a=a, b=b)


def fma(a: Array, b: Array, c: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """a * b + c, rounded once."""
    return _map("fma", out, ctx, a=a, b=b, c=c)


def lerp(a: Array, b: Array, t: Array, *, out: Array = None, ctx: Context | None = None) -> Array:
    """a + t * (b - a), which is a at 0 and b at 1."""
    return _map("lerp", out, ctx, a=a, b=b, t=t)
