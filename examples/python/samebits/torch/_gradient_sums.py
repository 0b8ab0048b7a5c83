"""The sums in a backward pass: over the samples into an accumulator, or within a sample exactly.

Outside `invariant()` no terms are kept, and each sum is a plain gradient.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from .. import _sums
from .._core import Accumulator
from . import _batch
from ._kernels import apply, context, product, rows_of
from ._parameter_gradients import Matrix, leaf_behind, sums_of_leaf
from ._policy import current
from ._shared_tensors import is_parameter, is_shared

#: A group of an ordered accumulator that holds any batch.
_WHOLE_BATCH = 1 << 40


def refuse_computed_weight(role: str) -> None:
    if current.block is not None:
        current.block.refuse(
            f"a backward pass where {role} is computed, and its gradient is a sum over the samples, which only a "
            "parameter or a view of one can take without rounding",
            "Expand the parameter to the batch before you compute with it; for time-major data, give "
            "samebits.torch.batch axis=1; or train under samebits.torch.enable()",
        )


def _open_sums(x: Tensor, role: str, matrix: Matrix | None) -> tuple[Accumulator, Callable[[], Tensor]]:
    """An accumulator, and what gives autograd its part once the terms are in."""
    if current.block is not None and (leaf := leaf_behind(x)) is not None:
        return sums_of_leaf(leaf, x, matrix)
    refuse_computed_weight(role)
    group = _WHOLE_BATCH if current.block is None else 0
    sums = Accumulator(*(matrix or (1, x.numel())), x.dtype == torch.float64, group=group)

    def rounded() -> Tensor:
        out = x.new_empty(x.shape)
        sums.round_to(out.view(-1))
        return out

    return sums, rounded


def summed_terms(
    weights: Sequence[Tensor | None], role: str, add: Callable[..., None], matrices: Sequence[Matrix | None] = ()
) -> list[Tensor | None]:
    """What to give autograd for each weight. `add` gets an accumulator for each, or None if it needs no gradient.

    An accumulator has the weight's shape in `matrices`, or if that is None, any shape of as many elements.
    """
    opened = [
        _open_sums(w, role, matrix) if w is not None and w.requires_grad else None
        for w, matrix in zip(weights, matrices or [None] * len(weights), strict=True)
    ]
    add(*(None if each is None else each[0] for each in opened))
    return [None if each is None else each[1]() for each in opened]


def unbroadcast(operand: object, g: Tensor, factor: Tensor | float = 1.0) -> Tensor | None:
    """The gradient of an operand that was broadcast to the shape of `g`, whose terms are g * factor."""
    if not isinstance(operand, Tensor) or not operand.requires_grad:
        return None
    missing = g.dim() - operand.dim()
    summed = [axis for axis in range(g.dim()) if axis < missing or operand.shape[axis - missing] != g.shape[axis]]
    is_plain = not isinstance(factor, Tensor) and factor == 1
    if current.block is not None and leaf_behind(operand) is not None and (summed or is_parameter(operand)):
        order = [*summed, *(axis for axis in range(g.dim()) if axis not in summed)]

        def terms(x: Tensor) -> Tensor:
            return (
                x.expand(g.shape).permute(order).reshape(math.prod(g.shape[axis] for axis in summed), operand.numel())
            )

        factors = None if is_plain else terms(torch.as_tensor(factor, dtype=g.dtype))
        return summed_terms([operand], "an operand", lambda sums: sums.add_sums(context(), terms(g), factors))[0]
    scaled = g if is_plain else apply("multiply", g, factor)
    if not summed:
        return scaled
    if current.block is not None:
        rows = _batch.rows()
        if ((rows and rows.axis_in(g.shape)) or 0) in summed or is_shared(operand):
            refuse_computed_weight("a tensor that is broadcast across the batch")
    total: Tensor = _sums.sum(scaled, summed, method="exact", ctx=context())
    return total.reshape(operand.shape)


def add_products(weight: Tensor, role: str, dy: Tensor, x: Tensor) -> Tensor | None:
    """The gradient of a matrix, whose element (i, j) is the sum of dy[..., i] * x[..., j]."""
    if not weight.requires_grad:
        return None
    if current.block is None:
        return product(rows_of(dy).t(), rows_of(x)).view(weight.shape)
    is_transposed = weight.dim() == 2 and not weight.is_leaf and not weight.is_contiguous()
    if is_transposed:
        with torch.enable_grad():
            weight, dy, x = weight.t(), x, dy
    (gradient,) = summed_terms(
        [weight],
        role,
        lambda sums: sums.add_products(context(), rows_of(dy), rows_of(x)),
        [(dy.shape[-1], x.shape[-1])],
    )
    return gradient.t() if gradient is not None and is_transposed else gradient
