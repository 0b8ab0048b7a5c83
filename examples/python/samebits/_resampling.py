"""Resizing images and sampling them on a grid, on the CPU. The options mean what PyTorch's do."""

import math
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from . import _core
from ._arrays import Array, as_array, default_context, result
from ._core import Context
from ._windows import PerAxis, as_image, per_axis

#: Both are in the order of the C++ enumerators.
Mode: TypeAlias = Literal["nearest", "nearest_exact", "linear", "cubic"]
Outside: TypeAlias = Literal["zeros", "border", "reflection"]
Scale: TypeAlias = float | Sequence[float] | None


def _number_of(name: str, chosen: str, choices: object) -> int:
    if chosen not in get_args(choices):
        raise ValueError(f"{name} is {chosen!r}, but must be one of {get_args(choices)}")
    return get_args(choices).index(chosen)


def _factors(scale: Scale, axes: int) -> list[float]:
    if scale is None:
        return []
    factors = [float(each) for each in (scale if isinstance(scale, Sequence) else [scale] * axes)]
    if len(factors) != axes or not all(2**-26 <= each <= 2**26 for each in factors):
        raise ValueError(f"scale is {scale}, but must be one factor from 2^-26 to 2^26, or one for each of {axes} axes")
    return factors


def _scaled_positions(x: Array, factors: list[float]) -> list[int]:
    return [math.floor(length * factor) for length, factor in zip(x.shape[2:], factors, strict=True)]


def resize(
    x: Array,
    size: PerAxis | None = None,
    *,
    scale: Scale = None,
    mode: Mode = "nearest",
    align_corners: bool = False,
    antialias: bool = False,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """To `size` positions, or by the factor `scale`: PyTorch's `interpolate`."""
    x = as_image("x", x)
    if (size is None) == (scale is None):
        raise TypeError("give either size or scale")
    factors = _factors(scale, x.ndim - 2)
    positions = _scaled_positions(x, factors) if size is None else per_axis("size", size, x.ndim - 2)
    out = result(x, (*x.shape[:2], *positions), out)
    _core.resize(
        ctx or default_context(),
        x,
        False,
        _number_of("mode", mode, Mode),
        bool(align_corners),
        bool(antialias),
        factors,
        out,
    )
    return out


def resize_backward(
    x: Array,
    dy: Array,
    *,
    scale: Scale = None,
    mode: Mode = "nearest",
    align_corners: bool = False,
    antialias: bool = False,
    ctx: Context | None = None,
) -> Array:
    """The gradient of `x`, whose values are not read."""
    x, dy = as_image("x", x), as_array("dy", dy)
    factors = _factors(scale, x.ndim - 2)
    if factors and list(dy.shape[2:]) != (positions := _scaled_positions(x, factors)):
        raise ValueError(f"dy has the shape {tuple(dy.shape)}, but that scale gives {tuple(positions)} positions")
    dx = result(x, x.shape)
    _core.resize(
        ctx or default_context(),
        dy,
        True,
        _number_of("mode", mode, Mode),
        bool(align_corners),
        bool(antialias),
        factors,
        dx,
    )
    return dx


def _grid_form(mode: Mode, padding: Outside, align_corners: bool) -> tuple[int, int, bool]:
    return _number_of("mode", mode, Mode), _number_of("padding", padding, Outside), bool(align_corners)


def grid_sample(
    x: Array,
    grid: Array,
    *,
    mode: Mode = "linear",
    padding: Outside = "zeros",
    align_corners: bool = False,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """`grid` is samples x positions... x coordinates, which go from -1 to 1, with that of the last axis first."""
    x, grid = as_image("x", x), as_image("grid", grid)
    out = result(x, (*x.shape[:2], *grid.shape[1:-1]), out)
    _core.grid_sample(ctx or default_context(), x, grid, _grid_form(mode, padding, align_corners), out)
    return out


def grid_sample_backward(
    x: Array,
    grid: Array,
    dy: Array,
    *,
    mode: Mode = "linear",
    padding: Outside = "zeros",
    align_corners: bool = False,
    ctx: Context | None = None,
) -> tuple[Array, Array]:
    """The gradients of `x` and of the grid."""
    x, grid = as_image("x", x), as_image("grid", grid)
    gradients = result(x, x.shape), result(x, grid.shape)
    _core.grid_sample_backward(
        ctx or default_context(), x, grid, as_array("dy", dy), _grid_form(mode, padding, align_corners), *gradients
    )
    return gradients
