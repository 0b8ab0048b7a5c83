"""Elementwise arithmetic, with PyTorch's type promotion and broadcasting."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ._autograd import is_tracked, record, tensors_of
from ._dtypes import FLOATS, refuse_16_bits, require_float
from ._errors import UnsupportedError
from ._gradient_sums import unbroadcast
from ._handlers import covers
from ._kernels import apply
from ._penalties import note_addends, note_factors
from ._shared_tensors import SamplesEnter

Operand = Any


def promoted(name: str, a: Operand, b: Operand, always_float: bool = False) -> tuple[Operand, Operand] | None:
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


def _scaled_sum(
    name: str, a: Operand, b: Operand, factor: float, into: Tensor | None, operands: Sequence[Operand] = ()
) -> Any:
    """`operands` give the result its layout, if `a` and `b` do not."""
    both = promoted(name, a, b)
    if both is None:
        return NotImplemented
    a, b = both
    out = (
        apply("add" if factor == 1 else "subtract", a, b, operands=operands, into=into)
        if factor in (1, -1)
        else apply("fma", float(factor), b, a, operands=operands or both, into=into)
    )
    if not is_tracked(a, b):
        return out

    def rule(g: Tensor) -> tuple[Tensor | None, ...]:
        note_addends(both, g)
        return unbroadcast(a, g), unbroadcast(b, g, float(factor))

    return record(out, both, rule, lambda a, b: a + b * factor, (), SamplesEnter.BY_BROADCASTING)


@covers("add", "__radd__")
def add(input: Operand, other: Operand, *, alpha: float = 1, into: Tensor | None = None) -> Any:
    return _scaled_sum("add", input, other, alpha, into)


@covers("sub", "subtract")
def sub(input: Operand, other: Operand, *, alpha: float = 1, into: Tensor | None = None) -> Any:
    return _scaled_sum("sub", input, other, -alpha, into)


@covers("rsub", "__rsub__")
def rsub(input: Operand, other: Operand, alpha: float = 1) -> Any:
    return _scaled_sum("sub", other, input, -alpha, None)


@covers("mul", "multiply", "__rmul__")
def mul(input: Operand, other: Operand, *, into: Tensor | None = None) -> Any:
    both = promoted("mul", input, other)
    if both is None:
        return NotImplemented
    a, b = both
    out = apply("multiply", a, b, into=into)
    if not is_tracked(a, b):
        return out
    needed = tensors_of(is_tracked(b) and a, is_tracked(a) and b)

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        note_factors(both, g)
        return unbroadcast(a, g, b), unbroadcast(b, g, a)

    return record(out, both, rule, torch.mul, needed, SamplesEnter.BY_BROADCASTING)


@covers("_foreach_mul_")
def foreach_mul_(tensors: Sequence[Tensor], other: Operand) -> None:
    for x, factor in zip(tensors, other if isinstance(other, Sequence) else [other] * len(tensors), strict=True):
        x.copy_(mul(x, factor))


@covers("div", "divide", "true_divide")
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None, into: Tensor | None = None) -> Any:
    both = None if rounding_mode else promoted("div", input, other, always_float=True)
    if both is None:
        return NotImplemented
    a, b = both
    b_learns = isinstance(b, Tensor) and b.requires_grad

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        note_factors(both, g)
        share = apply("divide", g, b)
        return unbroadcast(a, share), unbroadcast(b, share, -apply("divide", a, b)) if b_learns else None

    out = apply("divide", a, b, into=into)
    return record(out, both, rule, torch.div, tensors_of(b, b_learns and a), SamplesEnter.BY_BROADCASTING)


@covers("__rdiv__", "__rtruediv__")
def rdiv(input: Tensor, other: Operand) -> Any:
    return div(other, input)


@covers("addcmul")
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1, into: Tensor | None = None) -> Any:
    product = mul(tensor1, tensor2)
    return (
        product
        if product is NotImplemented
        else _scaled_sum("add", input, product, value, into, (input, tensor1, tensor2))
    )


@covers("addcdiv")
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: float = 1, into: Tensor | None = None) -> Any:
    return _scaled_sum("add", input, div(tensor1, tensor2), value, into, (input, tensor1, tensor2))


@covers("lerp")
def lerp(input: Tensor, end: Tensor, weight: Operand, *, into: Tensor | None = None) -> Any:
    require_float("lerp", input)
    refuse_16_bits("lerp", end, weight)
    t = weight if isinstance(weight, Tensor) else float(weight)

    def rule(g: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        rest = apply("subtract", 1.0, torch.as_tensor(t, dtype=g.dtype))
        return unbroadcast(input, g, rest), unbroadcast(end, g, t), unbroadcast(t, g, apply("subtract", end, input))

    needed = (input, end, t) if isinstance(t, Tensor) else ()
    out = apply("lerp", input, end, t, into=into)
    return record(out, (input, end, t), rule, torch.lerp, needed, SamplesEnter.BY_BROADCASTING)
