"""Elementary and special functions. Those that the library lacks are built from those that it has."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .._arithmetic import Operand, promoted
from .._functions import FUNCTIONS
from .._handlers import HANDLERS
from .._kernels import apply
from .registry import as_floats, decomposition, float_function, kernel

_Formula = Callable[..., Tensor]

# Written out, since Python takes its logarithms from the platform.
_LOG_2 = 0.6931471805599453
_LOG_10 = 2.302585092994046
_LOG_PI = 1.1447298858494002
_LOG_ROOT_2_PI = 0.9189385332046728

for _name in FUNCTIONS:
    kernel(_name, takes_integers=True, runs_on_gpu=True)(HANDLERS[_name])


@kernel("atan2", takes_integers=True, runs_on_gpu=True)
def atan2(y: Operand, x: Operand) -> Tensor:
    return apply("atan2", *promoted("atan2", y, x, always_float=True))  # type: ignore[misc]


def _in_double(names: str) -> Callable[[_Formula], _Formula]:
    """A float's result is so nearly always the correctly rounded one."""

    def register(formula: _Formula) -> _Formula:
        float_function(names)(lambda *xs: formula(*(x.double() for x in xs)).to(xs[0].dtype))
        return formula

    return register


def _other_leg(x: Tensor) -> Tensor:
    return ((1 - x) * (1 + x)).sqrt()


_in_double("tan")(lambda x: x.sin() / x.cos())
_in_double("asin")(lambda x: torch.atan2(x, _other_leg(x)))
_in_double("acos")(lambda x: torch.atan2(_other_leg(x), x))
float_function("atan")(lambda x: torch.atan2(x, x.new_ones(())))
_in_double("atanh")(lambda x: (0.5 * (2 * x.abs() / (1 - x.abs())).log1p()).copysign(x))
_in_double("log10")(lambda x: x.log() / _LOG_10)
_in_double("sinc")(lambda x: torch.where(x == 0, 1, (math.pi * x).sin() / (math.pi * x)))
float_function("angle")(lambda x: torch.where(x.isnan(), x, (x < 0).to(x.dtype) * math.pi))
float_function("xlogy.Tensor")(lambda x, y: torch.where((x == 0) & ~y.isnan(), 0, x * y.log()))
float_function("special_xlog1py")(lambda x, y: torch.where((x == 0) & ~y.isnan(), 0, x * y.log1p()))
float_function("special_entr")(lambda x: torch.where(x < 0, -math.inf, torch.where(x == 0, 0, -x * x.log())))


@_in_double("sinh")
def sinh(x: Tensor) -> Tensor:
    grown, half = x.abs().expm1(), (0.5 * x.abs()).exp()
    return torch.where(x.abs() < 20, 0.5 * (grown + grown / (grown + 1)), 0.5 * half * half).copysign(x)


@_in_double("cosh")
def cosh(x: Tensor) -> Tensor:
    half = (0.5 * x.abs()).exp()
    return torch.where(x.abs() < 20, 0.5 * (x.exp() + (-x).exp()), 0.5 * half * half)


@_in_double("asinh")
def asinh(x: Tensor) -> Tensor:
    a = x.abs()
    return torch.where(a < 2.0**28, (a + a * a / (1 + (1 + a * a).sqrt())).log1p(), a.log() + _LOG_2).copysign(x)


@_in_double("acosh")
def acosh(x: Tensor) -> Tensor:
    t = x - 1
    return torch.where(x < 2.0**28, (t + t.sqrt() * (x + 1).sqrt()).log1p(), x.log() + _LOG_2)


@_in_double("hypot")
def hypot(x: Tensor, y: Tensor) -> Tensor:
    larger, smaller = torch.maximum(x.abs(), y.abs()), torch.minimum(x.abs(), y.abs())
    scale = (
        torch.full_like(larger, 1).masked_fill(larger > 2.0**500, 2.0**-600).masked_fill(larger < 2.0**-500, 2.0**600)
    )
    length = ((larger * scale).square() + (smaller * scale).square()).sqrt() / scale
    return length.masked_fill(x.isinf() | y.isinf(), math.inf)


@float_function("logaddexp")
def logaddexp(x: Tensor, y: Tensor) -> Tensor:
    return torch.where(x.isinf() & (x == y), x, torch.maximum(x, y) + (-(x - y).abs()).exp().log1p())


@float_function("logaddexp2")
def logaddexp2(x: Tensor, y: Tensor) -> Tensor:
    return torch.where(x.isinf() & (x == y), x, torch.maximum(x, y) + (-(x - y).abs()).exp2().log1p() / _LOG_2)


@decomposition("logit", takes_integers=True, runs_on_gpu=True)
def logit(x: Tensor, eps: float | None = None) -> Tensor:
    (x,) = as_floats(x)
    if eps is not None and eps >= 0:
        x = torch.where(x < eps, eps, torch.where(x > 1 - eps, 1 - eps, x))
    return (x / (1 - x)).log()


@decomposition("logit_backward")
def logit_backward(g: Tensor, x: Tensor, eps: float | None = None) -> Tensor:
    edge, outside = (0.0, math.nan) if eps is None or eps < 0 else (eps, 0.0)
    return torch.where((x < edge) | (x > 1 - edge), outside, g / (x * (1 - x)))


def _inverse_erfc(y: Tensor, complement: Tensor) -> Tensor:
    """For y in (0, 1], and 1 - y. Winitzki's estimate is within 0.2%, and each of Halley's steps cubes the error."""
    is_central = y > 0.5
    logarithm = torch.where(is_central, (-complement.square()).log1p(), (y * (2 - y)).log())
    middle = 2 / (math.pi * 0.147) + 0.5 * logarithm
    x = ((middle.square() - logarithm / 0.147).sqrt() - middle).clamp_min(0).sqrt()
    for _ in range(3):
        miss = torch.where(is_central, x.erf() - complement, y - x.erfc())
        step = miss * (0.5 * math.sqrt(math.pi)) / (-x.square()).exp()
        x = x - step / (1 + x * step)
    return x.masked_fill(y == 0, math.inf)


_in_double("erfinv")(lambda x: _inverse_erfc(1 - x.abs(), x.abs()).copysign(x))


@_in_double("special_ndtri")
def ndtri(p: Tensor) -> Tensor:
    return (math.sqrt(2) * _inverse_erfc(2 * torch.minimum(p, 1 - p), (2 * p - 1).abs())).copysign(p - 0.5)


#: The asymptotic series hold to double precision from here on.
_SHIFT = 12
#: The Bernoulli numbers B2, B4, ...
_BERNOULLI = (1 / 6, -1 / 30, 1 / 42, -1 / 30, 5 / 66, -691 / 2730, 7 / 6)


def _series(z: Tensor, divisors: list[int]) -> Tensor:
    """The sum of B(2k) / divisor / z^(2k - 2), from its last term."""
    total, step = torch.zeros_like(z), z.square().reciprocal()
    for number, divisor in reversed(list(zip(_BERNOULLI, divisors, strict=True))):
        total = total * step + number / divisor
    return total


def _shifted(x: Tensor) -> tuple[Tensor, Tensor]:
    """x, or its reflection 1 - x if it is negative, plus the shift. Then the arguments that were stepped over."""
    positive = torch.where(x < 0, 1 - x, x)
    return positive + _SHIFT, positive[..., None] + torch.arange(_SHIFT, device=x.device)


def _angle(x: Tensor) -> Tensor:
    return math.pi * (x - x.round())


@_in_double("lgamma")
def lgamma(x: Tensor) -> Tensor:
    z, passed = _shifted(x)
    tail = _series(z, [2 * k * (2 * k - 1) for k in range(1, 8)]) / z
    value = (z - 0.5) * z.log() - z + _LOG_ROOT_2_PI + tail - passed.log().sum(-1)
    value = torch.where(x < 0, _LOG_PI - _angle(x).sin().abs().log() - value, value)
    return value.masked_fill((x == 1) | (x == 2), 0).masked_fill(x.isinf(), math.inf)


@decomposition("mvlgamma", takes_integers=True, runs_on_gpu=True)
def multivariate_lgamma(x: Tensor, count: int) -> Tensor:
    if count < 1:
        raise ValueError(f"p is {count}")
    (x,) = as_floats(x)
    return (x[..., None] - 0.5 * torch.arange(count, device=x.device).to(x.dtype)).lgamma().sum(-1) + count * (
        count - 1
    ) * _LOG_PI / 4


@_in_double("digamma")
def digamma(x: Tensor) -> Tensor:
    z, passed = _shifted(x)
    tail = _series(z, [2 * k for k in range(1, 8)]) / z.square()
    value = z.log() - 0.5 * z.reciprocal() - tail - passed.reciprocal().sum(-1)
    value = torch.where(x < 0, value - math.pi * _angle(x).tan().reciprocal(), value)
    return torch.where(x == 0, -x.reciprocal(), value).masked_fill((x < 0) & (x == x.round()), math.nan)


@decomposition("polygamma", takes_integers=True, runs_on_gpu=True)
def polygamma(order: int, x: Tensor) -> Tensor:
    """The first two, which are the derivatives of lgamma."""
    if order not in (0, 1):
        return NotImplemented  # type: ignore[no-any-return]
    (x,) = as_floats(x)
    if order == 0:
        return x.digamma()
    wide = x.double()
    z, passed = _shifted(wide)
    value = (1 + (0.5 + _series(z, [1] * 7) / z) / z) / z + passed.square().reciprocal().sum(-1)
    return torch.where(x < 0, (_angle(wide).sin() / math.pi).square().reciprocal() - value, value).to(x.dtype)
