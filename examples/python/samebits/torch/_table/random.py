"""Random numbers, from the library's generator. PyTorch's generator gives each call its seed."""

import math
from typing import Any

import torch
from torch import Generator, Tensor

from ... import _core
from .. import _dropout, _random
from .._kernels import context, rows_of
from .._random import drawn
from .._random_addresses import next_address
from .registry import decomposition, kernel

kernel("uniform_", runs_on_gpu=True)(_random.uniform_)
kernel("normal_", runs_on_gpu=True)(_random.normal_)


def _require_chances(chances: Tensor | float) -> None:
    given = torch.as_tensor(chances)
    if not bool(((given >= 0) & (given <= 1)).all()):
        raise ValueError("a chance is outside 0 to 1")


@kernel("bernoulli", runs_on_gpu=True)
def bernoulli(chances: Tensor, *, generator: Generator | None = None) -> Any:
    _require_chances(chances)
    return _random.bernoulli(chances, generator=generator)


@kernel("bernoulli_.float bernoulli_.Tensor", takes_integers=True, runs_on_gpu=True)
def bernoulli_(x: Tensor, chances: Tensor | float = 0.5, *, generator: Generator | None = None) -> Any:
    _require_chances(chances)
    return _random.bernoulli_(x, chances, generator=generator)


def _in_double(law: str, like: Tensor, generator: Generator | None) -> Tensor:
    return drawn(law, like.new_empty(like.shape, dtype=torch.float64), 0, 1, generator)


def _exponential(like: Tensor, generator: Generator | None) -> Tensor:
    """Half a step moves the uniform numbers off 0, so the result is positive and finite."""
    return -(_in_double("uniform", like, generator) + 2.0**-53).log()


def _require_positive(name: str, value: float) -> None:
    if not value > 0:
        raise ValueError(f"{name} is {value}")


@decomposition("normal.Tensor_float normal.float_Tensor normal.Tensor_Tensor", runs_on_gpu=True)
def normal(mean: Any, deviation: Any = 1.0, *, generator: Generator | None = None) -> Any:
    if not bool((torch.as_tensor(deviation) >= 0).all()):
        raise ValueError("a deviation is negative")
    like = mean + deviation
    return drawn("normal", like, 0, 1, generator) * deviation + mean


@decomposition("exponential_", runs_on_gpu=True)
def exponential_(x: Tensor, rate: float = 1, *, generator: Generator | None = None) -> Tensor:
    _require_positive("the rate", rate)
    return x.copy_(_exponential(x, generator) / rate)


@decomposition("log_normal_", runs_on_gpu=True)
def log_normal_(x: Tensor, mean: float = 1, deviation: float = 2, *, generator: Generator | None = None) -> Tensor:
    _require_positive("the deviation", deviation)
    return x.copy_(drawn("normal", x, mean, deviation, generator).exp())


@decomposition("cauchy_", runs_on_gpu=True)
def cauchy_(x: Tensor, median: float = 0, width: float = 1, *, generator: Generator | None = None) -> Tensor:
    _require_positive("the width", width)
    return x.copy_((math.pi * (_in_double("uniform", x, generator) - 0.5)).tan() * width + median)


@decomposition("geometric_", takes_integers=True, runs_on_gpu=True)
def geometric_(x: Tensor, chance: float, *, generator: Generator | None = None) -> Tensor:
    _require_positive("the chance, or its complement,", min(chance, 1 - chance))
    rate = -torch.scalar_tensor(-chance, dtype=torch.float64, device="cpu").log1p()
    return x.copy_((_exponential(x, generator) / rate).ceil())


#: Each is accepted with a chance above 0.95, so all fail less than once in 10^20 draws.
_GAMMA_ATTEMPTS = 16


def _log_gamma_variates(shapes: Tensor, generator: Generator | None) -> Tensor:
    """By Marsaglia and Tsang's method. A shape below 1 is raised by 1, and the result scaled down again."""
    shapes = shapes.double()
    d = (shapes + (shapes < 1) - 1 / 3)[..., None]
    z = _in_double("normal", d.expand(*shapes.shape, _GAMMA_ATTEMPTS), generator)
    v = (1 + z / (9 * d).sqrt()).pow(3)
    is_accepted = -_exponential(z, generator) < 0.5 * z.square() + d * (1 - v + v.log())
    first = (d * v).gather(-1, is_accepted.byte().argmax(-1, keepdim=True)).squeeze(-1)
    return first.log() - torch.where(shapes < 1, _exponential(shapes, generator) / shapes, 0)


@decomposition("_standard_gamma", runs_on_gpu=True)
def gamma(shapes: Tensor, generator: Generator | None = None) -> Tensor:
    return _log_gamma_variates(shapes, generator).exp().to(shapes.dtype).clamp_min(torch.finfo(shapes.dtype).tiny)


@decomposition("_sample_dirichlet", runs_on_gpu=True)
def dirichlet(shapes: Tensor, generator: Generator | None = None) -> Tensor:
    limits = torch.finfo(shapes.dtype)
    return _log_gamma_variates(shapes, generator).softmax(-1).to(shapes.dtype).clamp(limits.tiny, 1 - limits.eps / 2)


@decomposition("multinomial")
def multinomial(
    weights: Tensor, count: int, replacement: bool = False, *, generator: Generator | None = None
) -> Tensor:
    if weights.dim() not in (1, 2) or count < 1 or (count > weights.shape[-1] and not replacement):
        raise ValueError("the weights or the count do not fit")
    if replacement or count == 1:
        rows = rows_of(weights)
        out = torch.empty(len(rows), count, dtype=torch.int64, device="cpu")
        stream, ids = next_address("multinomial", rows, None, generator)
        _core.draw_categories(context(), stream, 0 if ids is None else ids, rows, 0, out)
        return out.view(*weights.shape[:-1], count)
    if not bool(((weights >= 0) & weights.isfinite()).all() and weights.any(-1).all()):
        raise ValueError("the weights are no distribution")
    # Each category waits for an exponential time at its own rate, and the earliest are drawn.
    return (weights / _exponential(weights, generator)).topk(count).indices


@decomposition("native_dropout", runs_on_gpu=True)
def dropout(x: Tensor, chance: float, train: bool | None) -> Any:
    if train is False:
        return x, torch.ones_like(x, dtype=torch.bool)
    factors = _dropout.dropout(torch.ones_like(x), chance, True)
    return [torch.where(factors == 0, 0, x * factors), factors != 0]


@decomposition("native_dropout_backward")
def dropout_backward(g: Tensor, mask: Tensor, scale: float) -> Tensor:
    return torch.where(mask != 0, g * scale, 0)
