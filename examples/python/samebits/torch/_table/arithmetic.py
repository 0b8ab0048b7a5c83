"""Elementwise arithmetic, powers and remainders, and the ranges of numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _arithmetic, _functions
from .._arithmetic import Operand, promoted
from .._kernels import apply
from .._layouts import result_for
from .registry import LEAVE_TO_PYTORCH, MOSTLY_EXACT, as_floats, decomposition, kernel

_ANYWHERE = {"takes_integers": True, "runs_on_gpu": True}

kernel("add.Tensor", **_ANYWHERE)(_arithmetic.add)
kernel("sub.Tensor", **_ANYWHERE)(_arithmetic.sub)
kernel("rsub.Tensor rsub.Scalar", **_ANYWHERE)(_arithmetic.rsub)
kernel("mul.Tensor mul.Scalar", **_ANYWHERE)(_arithmetic.mul)
kernel("div.Tensor div.Scalar", **_ANYWHERE)(_arithmetic.div)
kernel("add.Scalar", **_ANYWHERE)(lambda a, b, alpha=1, *, into=None: _arithmetic.add(a, b, alpha=alpha, into=into))
kernel("sub.Scalar", **_ANYWHERE)(lambda a, b, alpha=1, *, into=None: _arithmetic.sub(a, b, alpha=alpha, into=into))
kernel("addcmul", runs_on_gpu=True)(_arithmetic.addcmul)
kernel("addcdiv", runs_on_gpu=True)(_arithmetic.addcdiv)
kernel("lerp.Scalar lerp.Tensor", runs_on_gpu=True)(_arithmetic.lerp)
kernel("reciprocal", **_ANYWHERE)(_functions.reciprocal)
kernel("rsqrt", **_ANYWHERE)(_functions.rsqrt)


@kernel("pow.Tensor_Tensor pow.Scalar", takes_integers=True, runs_on_gpu=True)
def general_power(base: Operand, exponent: Operand) -> Any:
    both = promoted("pow", base, exponent)
    return NotImplemented if both is None else apply("pow", *both)


@kernel("pow.Tensor_Scalar", **_ANYWHERE)
def power(base: Tensor, exponent: float) -> Any:
    out = _functions.power(base, exponent)
    return general_power(base, exponent) if out is NotImplemented else out


def _gives_integers(a: Operand, b: Operand) -> bool:
    return not torch.result_type(a, b).is_floating_point


@kernel("fmod.Tensor", takes_integers=True)
def fmod(a: Operand, b: Operand) -> Any:
    """The remainder is exact. NumPy takes it from C, and PyTorch's vector code loses it if the quotient overflows."""
    if _gives_integers(a, b):
        return NotImplemented
    a, b = as_floats(a, b)
    out = result_for((a, b))
    with np.errstate(all="ignore"):
        np.fmod(a.detach().numpy(), b.detach().numpy(), out=out.numpy())
    return apply("multiply", out, 1.0, into=out)


@decomposition("remainder.Tensor remainder.Scalar_Tensor", takes_integers=True)
def remainder(a: Operand, b: Operand) -> Any:
    if _gives_integers(a, b):
        return NotImplemented
    a, b = as_floats(a, b)
    rest = torch.fmod(a, b)
    return torch.where((rest != 0) & ((rest < 0) != (b < 0)), rest + b, rest)


@decomposition("floor_divide", takes_integers=True)
def floor_divide(a: Operand, b: Operand) -> Any:
    """As Python's, which agrees with the remainder."""
    if _gives_integers(a, b):
        return NotImplemented
    a, b = as_floats(a, b)
    rest, quotient = torch.fmod(a, b), a / b
    whole = (a - rest) / b - ((rest != 0) & ((rest < 0) != (b < 0))).to(a.dtype)
    return torch.where(b == 0, quotient, torch.where(whole == 0, whole.copysign(quotient), whole.round()))


@decomposition("div.Tensor_mode div.Scalar_mode", takes_integers=True)
def rounded_division(a: Operand, b: Operand, *, rounding_mode: str | None) -> Any:
    if rounding_mode is None:
        return torch.div(a, b)
    if rounding_mode not in ("floor", "trunc"):
        raise ValueError(f"rounding_mode is {rounding_mode!r}")
    if _gives_integers(a, b):
        return NotImplemented
    return floor_divide(a, b) if rounding_mode == "floor" else torch.div(a, b).trunc()


kernel("round", **MOSTLY_EXACT)(lambda x: LEAVE_TO_PYTORCH)
kernel("abs sgn", **MOSTLY_EXACT)(lambda x: NotImplemented if x.is_complex() else LEAVE_TO_PYTORCH)


@decomposition("round.decimals", runs_on_gpu=True)
def round_to_decimals(x: Tensor, *, decimals: int) -> Tensor:
    scale = float(10 ** abs(decimals))
    return (x * scale).round() / scale if decimals >= 0 else (x / scale).round() * scale


def _steps(count: int) -> Tensor:
    return torch.arange(count, device="cpu").double()


@kernel("arange.start_out range.out", wraps_pytorch=True, **MOSTLY_EXACT)
def arange(pytorchs: Callable[..., Tensor], start: float, end: float, step: float = 1, *, out: Tensor) -> Tensor:
    """PyTorch counts the values."""
    pytorchs(start, end, step, out=out)
    is_exact = float(start).is_integer() and float(step).is_integer() and max(abs(start), abs(end)) <= 2**24
    if out.is_floating_point() and not is_exact:
        out.copy_(apply("fma", _steps(out.numel()), float(step), float(start)).view(out.shape))
    return out


def _spaced(start: float, end: float, count: int) -> Tensor:
    """Each half is counted from its own end, so both ends are exact."""
    if count < 0:
        raise ValueError("the number of steps is negative")
    places, step = _steps(count), (float(end) - float(start)) / max(count - 1, 1)
    from_start = apply("fma", places, step, float(start))
    return torch.where(places < max(count // 2, 1), from_start, apply("fma", places.flip(0), -step, float(end)))


def _filled(out: Tensor, values: Tensor) -> Tensor:
    return (out if out.numel() == len(values) else out.resize_(len(values))).copy_(values.view(out.shape))


@kernel("linspace.out", takes_integers=True, runs_on_gpu=True)
def linspace(start: float, end: float, steps: int, *, out: Tensor) -> Tensor:
    start, end = (start, end) if out.is_floating_point() else (int(start), int(end))
    return _filled(out, _spaced(start, end, steps))


@kernel("logspace.out", takes_integers=True, runs_on_gpu=True)
def logspace(start: float, end: float, steps: int, base: float = 10, *, out: Tensor) -> Tensor:
    return _filled(out, apply("pow", float(base), _spaced(start, end, steps)))
