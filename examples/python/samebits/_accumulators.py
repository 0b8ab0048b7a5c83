"""The gradient of a parameter, summed so that its bits do not depend on who computed which sample."""

from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, as_array, default_context, integer_of, integers_of, result
from ._core import Context


def _by_steps(name: str, x: Array) -> Array:
    x = as_array(name, x)
    if x.ndim not in (2, 3):
        raise ValueError(f"{name} has the shape {tuple(x.shape)}, but needs 2 or 3 axes")
    return x.swapaxes(0, 1) if x.ndim == 3 else x


class GradientAccumulator:
    """Starts at zero. It is exact, or with `group` it is ordered: a batch may then be split at multiples of that alone.

    The terms are arrays of samples x width, or samples x steps x width. An ordered accumulator needs `first_sample`,
    the place of a call's first sample in the global batch. Use it from one thread at a time.
    """

    def __init__(self, shape: tuple[int, int], dtype: Any = np.float32, *, group: int | None = None) -> None:
        name = str(dtype).removeprefix("torch.") if type(dtype).__module__ == "torch" else np.dtype(dtype).name
        if name not in ("float32", "float64"):
            raise TypeError(f"dtype is {name}, but must be float32 or float64")
        if np.shape(shape) != (2,):
            raise ValueError(f"shape is {shape}, but must have rows and columns. A vector is one row")
        if group is not None and group < 1:
            raise ValueError(f"group is {group}, but must be positive")
        self.shape = integer_of("shape[0]", shape[0]), integer_of("shape[1]", shape[1])
        self.dtype, self.group = np.dtype(name), group
        self._sums = _core.Accumulator(*self.shape, name == "float64", group=group or 0)

    @property
    def nbytes(self) -> int:
        """The memory that it holds."""
        return self._sums.bytes()

    def add_outer_products(self, dy: Array, x: Array, *, first_sample: int = 0, ctx: Context | None = None) -> None:
        """G[i, j] += dy[i] * x[j], as for a linear layer's weight."""
        self._sums.add_products(ctx or default_context(), _by_steps("dy", dy), _by_steps("x", x), first_sample)

    def add_elementwise_products(
        self, dy: Array, x: Array, *, first_sample: int = 0, ctx: Context | None = None
    ) -> None:
        """G[j] += dy[j] * x[j], as for a learned scale. The elements of G are counted row by row."""
        self._sums.add_sums(ctx or default_context(), _by_steps("dy", dy), _by_steps("x", x), first_sample)

    def add_sums(self, dy: Array, *, first_sample: int = 0, ctx: Context | None = None) -> None:
        """G[j] += dy[j], as for a bias."""
        self._sums.add_sums(ctx or default_context(), _by_steps("dy", dy), None, first_sample)

    def add_rows(self, indices: Array, dy: Array, *, first_sample: int = 0, ctx: Context | None = None) -> None:
        """G[index, j] += dy[j], as for an embedding. Only the rows that are named take time and memory."""
        rows, terms = integers_of("indices", indices), _by_steps("dy", dy)
        if rows.shape != tuple(dy.shape[:-1]):
            raise ValueError(f"indices has the shape {rows.shape}, but dy has {tuple(dy.shape)}")
        self._sums.add_rows(ctx or default_context(), rows.reshape(-1), terms, first_sample)

    def merge(self, other: "GradientAccumulator") -> None:
        """Adds all that `other` holds."""
        self._sums.merge(other._sums)

    def round(self, out: Array = None, *, ctx: Context | None = None) -> Array:
        """The gradient, as a NumPy array or in `out`. More may be added afterwards."""
        out = result(np.empty(0, self.dtype), self.shape, out)
        self._sums.round_to(ctx or default_context(), out)
        return out

    def clear(self) -> None:
        self._sums.clear()
