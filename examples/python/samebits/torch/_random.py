"""The random numbers that PyTorch computes differently on different CPUs."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ._handlers import HANDLERS, covers
from ._random_addresses import next_draw


def drawn(name: str, like: Tensor, first: float, second: float, generator: torch.Generator | None) -> Tensor:
    out = like.new_empty(like.shape)
    return out if like.is_meta else next_draw(name, like, None, generator)(name, None, first, second, out)


@covers("uniform_")
def uniform_(
    input: Tensor, low: float = 0, to: float = 1, *, generator: torch.Generator | None = None, **named: float
) -> Any:
    return input.copy_(drawn("uniform", input, named.get("from", low), to, generator))


@covers("normal_")
def normal_(input: Tensor, mean: float = 0, std: float = 1, *, generator: torch.Generator | None = None) -> Any:
    return input.copy_(drawn("normal", input, mean, std, generator))


def _cover_factory(name: str, law: str, make: Callable[..., Tensor]) -> None:
    def handler(
        *args: Any, generator: torch.Generator | None = None, requires_grad: bool = False, **options: Any
    ) -> Any:
        like = make(*args, **options)
        out = drawn(law, like, 0, 1, generator)
        return (out if like.is_contiguous() else like.copy_(out)).requires_grad_(requires_grad)

    HANDLERS[name] = handler


for _name, _law in (("rand", "uniform"), ("randn", "normal")):
    _cover_factory(_name, _law, torch.empty)
    _cover_factory(f"{_name}_like", _law, torch.empty_like)


@covers("bernoulli")
def bernoulli(input: Tensor, p: Tensor | float | None = None, *, generator: torch.Generator | None = None) -> Any:
    chance = input if p is None else p
    return (drawn("uniform", input.new_empty(input.shape, dtype=torch.float64), 0, 1, generator) < chance).to(
        input.dtype
    )


@covers("bernoulli_")
def bernoulli_(input: Tensor, p: Tensor | float = 0.5, *, generator: torch.Generator | None = None) -> Any:
    return input.copy_(bernoulli(input, p, generator=generator))
