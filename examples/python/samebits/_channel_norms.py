"""The norms with a weight and a bias for each channel. The channels are axis 1.

A backward pass returns the gradients of `x`, the weight and the bias. The last two are exact sums, rounded once.
The backward passes and `batch_statistics` run on the CPU alone.
"""

from . import _core
from ._arrays import Array, as_array, default_context, integer_of, optional_array, require_axes, result
from ._core import Context


def _with_channels(x: Array) -> Array:
    x = as_array("x", x)
    require_axes("x", x, 2)
    return x


def _parameters(*given: Array) -> list[Array]:
    return [
        optional_array(name, each) for name, each in zip(("mean", "variance", "weight", "bias"), given, strict=True)
    ]


def _forward(
    x: Array, groups: int | None, parameters: list[Array], epsilon: float, out: Array, ctx: Context | None
) -> Array:
    out = result(x, x.shape, out)
    _core.channel_norm(ctx or default_context(), x, groups, parameters, float(epsilon), out)
    return out


def _backward(
    x: Array, dy: Array, groups: int | None, frozen: bool, parameters: list[Array], epsilon: float, ctx: Context | None
) -> tuple[Array, Array, Array]:
    dx, d_weight, d_bias = result(x, x.shape), result(x, x.shape[1:2]), result(x, x.shape[1:2])
    ctx = ctx or default_context()
    sums = [_core.Accumulator(1, x.shape[1], x.itemsize == 8) for _ in range(2)]
    _core.channel_norm_backward(ctx, x, as_array("dy", dy), groups, frozen, parameters, float(epsilon), None, dx, *sums)
    sums[0].round_to(ctx, d_weight)
    sums[1].round_to(ctx, d_bias)
    return dx, d_weight, d_bias


def batch_statistics(x: Array, *, ctx: Context | None = None) -> tuple[Array, Array]:
    """Each channel's exact mean, and its variance with no correction. The order of the samples does not matter."""
    x = _with_channels(x)
    mean, variance = result(x, x.shape[1:2]), result(x, x.shape[1:2])
    _core.batch_statistics(ctx or default_context(), x, mean, variance, None)
    return mean, variance


def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    weight: Array = None,
    bias: Array = None,
    *,
    epsilon: float = 1e-5,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """With given statistics. To train, give it `batch_statistics(x)`. `out` may be `x`."""
    return _forward(_with_channels(x), None, _parameters(mean, variance, weight, bias), epsilon, out, ctx)


def batch_norm_backward(
    x: Array,
    mean: Array,
    variance: Array,
    dy: Array,
    weight: Array = None,
    *,
    frozen: bool = False,
    epsilon: float = 1e-5,
    ctx: Context | None = None,
) -> tuple[Array, Array, Array]:
    """The statistics are `batch_statistics(x)`, or with `frozen` they are constants."""
    return _backward(_with_channels(x), dy, None, bool(frozen), _parameters(mean, variance, weight, None), epsilon, ctx)


def group_norm(
    x: Array,
    groups: int,
    weight: Array = None,
    bias: Array = None,
    *,
    epsilon: float = 1e-5,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """Over each group of consecutive channels, and all their positions. `out` may be `x`."""
    return _forward(
        _with_channels(x), integer_of("groups", groups), _parameters(None, None, weight, bias), epsilon, out, ctx
    )


def group_norm_backward(
    x: Array, groups: int, dy: Array, weight: Array = None, *, epsilon: float = 1e-5, ctx: Context | None = None
) -> tuple[Array, Array, Array]:
    """For `group_norm`."""
    return _backward(
        _with_channels(x), dy, integer_of("groups", groups), False, _parameters(None, None, weight, None), epsilon, ctx
    )


def instance_norm(
    x: Array,
    weight: Array = None,
    bias: Array = None,
    *,
    epsilon: float = 1e-5,
    out: Array = None,
    ctx: Context | None = None,
) -> Array:
    """`group_norm` with a group for each channel."""
    x = _with_channels(x)
    return group_norm(x, max(x.shape[1], 1), weight, bias, epsilon=epsilon, out=out, ctx=ctx)


def instance_norm_backward(
    x: Array, dy: Array, weight: Array = None, *, epsilon: float = 1e-5, ctx: Context | None = None
) -> tuple[Array, Array, Array]:
    """For `instance_norm`."""
    x = _with_channels(x)
    return group_norm_backward(x, max(x.shape[1], 1), dy, weight, epsilon=epsilon, ctx=ctx)
