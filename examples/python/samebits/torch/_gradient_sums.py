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
from ._gradient_totals import Matrix, zeros_for
from ._kernels import apply, context, product, rows_of
from ._parameter_gradients import gradient_of, is_all_of, leaf_behind, sums_of_leaf
from ._policy import current, in_force
from ._sample_gradients import spread_over_samples
from ._shared_gradients import can_keep_terms, sums_of_shared
from ._shared_tensors import has_lookup, is_in_shared_graph, is_parameter, is_shared, may_mix_samples

#: A group of an ordered accumulator that holds any batch.
_WHOLE_BATCH = 1 << 40


def _open_sums(x: Tensor, matrix: Matrix | None, is_exact: bool) -> tuple[Accumulator, Callable[[], Tensor]]:
    """An accumulator, and what gives autograd its part once the terms are in."""
    if current.block is not None:
        if (leaf := leaf_behind(x)) is not None:
            return sums_of_leaf(leaf, x, matrix)
        if not is_in_shared_graph() and can_keep_terms(x):
            return sums_of_shared(x, matrix)
    group = 0 if is_exact or current.block is not None else _WHOLE_BATCH
    sums = Accumulator(*(matrix or (1, x.numel())), x.dtype == torch.float64, group=group)

    def rounded() -> Tensor:
        out = x.new_empty(x.shape)
        sums.round_to(context(), out.view(-1))
        return out

    return sums, rounded


def summed_terms(
    weights: Sequence[Tensor | None],
    add: Callable[..., None],
    matrices: Sequence[Matrix | None] = (),
    is_exact: bool = False,
) -> list[Tensor | None]:
    """What to give autograd for each weight. `add` gets an accumulator for each, or None if it needs no gradient.

    An accumulator has the weight's shape in `matrices`, or if that is None, any shape of as many elements. With
    `is_exact` it is exact outside `invariant()` too.
    """
    opened = [
        _open_sums(w, matrix, is_exact) if w is not None and w.requires_grad else None
        for w, matrix in zip(weights, matrices or [None] * len(weights), strict=True)
    ]
    add(*(None if each is None else each[0] for each in opened))
    return [None if each is None else each[1]() for each in opened]


def ordered_terms(
    weight: Tensor, matrix: Matrix, add: Callable[[Accumulator, _batch.NamedRows], None]
) -> Tensor | None:
    """As `summed_terms`, for the weight of a product or a convolution. None unless its sums are to be ordered."""
    rows = _batch.rows()
    if rows is None or rows.group is None or not weight.requires_grad or is_in_shared_graph():
        return None
    leaf = leaf_behind(weight)
    if leaf is None or not is_all_of(leaf, weight):
        return None
    gradient = gradient_of(leaf)
    if not gradient.this_pass().accumulates or gradient.total.matrix != matrix:
        return None
    sums = gradient.total.open_ordered(rows.group)
    if len(rows.ids) > 0:
        if any(first <= rows.first_sample < end for first, end in sums.parts()):
            raise ValueError(
                f"sample {rows.first_sample} has added to the ordered sums of a weight already: give batch its "
                "first_sample, and leave out group if a sample uses a weight more than once"
            )
        gradient.written_in = None
        add(sums, rows)
    return zeros_for(weight)


def _step_by_step(x: Tensor, rows: _batch.NamedRows) -> Tensor:
    """As steps x samples x its last axis."""
    count, is_time_major = len(rows.ids), rows.axis == 1 or current.merges_heads
    axis = int(is_time_major and x.dim() > 2)
    if x.dim() < 2 or x.shape[axis] % count != 0 or (x.dim() > 2 and x.shape[axis] != count):
        raise ValueError(
            f"ordered sums need the same number of rows for each of the {count} samples, but a product has the shape "
            f"{tuple(x.shape)}: leave out group"
        )
    if x.dim() == 2 and is_time_major:
        return x.reshape(x.shape[0] // count, count, x.shape[1])
    return x.movedim(axis, 0).reshape(count, math.prod(x.shape[:-1]) // count, x.shape[-1]).transpose(0, 1)


def kept_terms(operand: Tensor, g: Tensor, factor: Tensor | float | None, summed: list[int]) -> Tensor | None:
    order = [*summed, *(axis for axis in range(g.dim()) if axis not in summed)]

    def terms(x: Tensor) -> Tensor:
        return x.expand(g.shape).permute(order).reshape(math.prod(g.shape[axis] for axis in summed), operand.numel())

    factors = None if factor is None else terms(torch.as_tensor(factor, dtype=g.dtype))
    return summed_terms([operand], lambda sums: sums.add_sums(context(), terms(g), factors))[0]


def _exact_sum(terms: Tensor, axes: list[int]) -> Tensor:
    total: Tensor = _sums.sum(terms, axes, method="exact", ctx=context()) if axes else terms
    return total


def _terms_by_sample(operand: Tensor, scaled: Tensor, summed: list[int], axis: int) -> Tensor:
    count = scaled.shape[axis]
    if count > 1 and may_mix_samples(operand, axis, count):
        in_force().refuse(
            "a backward pass where a tensor that is computed from the samples is broadcast across the batch",
            "For time-major data, give samebits.torch.batch axis=1; or train under samebits.torch.enable()",
        )
    elif can_keep_terms(operand, is_for_all=False):
        within = [each + (each < axis) for each in summed if each != axis]
        return spread_over_samples(operand, _exact_sum(scaled.movedim(axis, 0), within).reshape(count, *operand.shape))
    return _exact_sum(scaled, summed).reshape(operand.shape)


def unbroadcast(operand: object, g: Tensor, factor: Tensor | float = 1.0) -> Tensor | None:
    """The gradient of an operand that was broadcast to the shape of `g`, whose terms are g * factor."""
    if not isinstance(operand, Tensor) or not operand.requires_grad:
        return None
    missing = g.dim() - operand.dim()
    summed = [axis for axis in range(g.dim()) if axis < missing or operand.shape[axis - missing] != g.shape[axis]]
    scale = None if not isinstance(factor, Tensor) and factor == 1 else factor

    def scaled() -> Tensor:
        return g if scale is None else apply("multiply", g, scale)

    if current.block is not None:
        if leaf_behind(operand) is not None and (summed or is_parameter(operand)):
            return kept_terms(operand, g, scale, summed)
        rows = _batch.rows()
        axis = (rows and rows.axis_in(g.shape)) or 0
        is_row = missing == 0 and g.dim() > 0 and operand.shape[axis] == 1
        # With one sample nothing is broadcast, but the other micro-batches must go the same way.
        is_alone = is_row and rows is not None and rows.is_split and len(rows.ids) == 1
        if (axis in summed or ((summed or is_alone) and is_shared(operand))) and not is_in_shared_graph():
            if not (is_row or (axis in summed and has_lookup(operand))):
                return kept_terms(operand, g, scale, summed)
            if current.sample_rows is None or g.shape[axis] != 1:
                return _terms_by_sample(operand, scaled(), summed, axis)
    return _exact_sum(scaled(), summed).reshape(operand.shape) if summed else scaled()


def add_products(weight: Tensor, dy: Tensor, x: Tensor) -> Tensor | None:
    """The gradient of a matrix, whose element (i, j) is the sum of dy[..., i] * x[..., j]."""
    if not weight.requires_grad:
        return None
    if current.block is None:
        return product(rows_of(dy).t(), rows_of(x)).view(weight.shape)
    is_transposed = weight.dim() == 2 and not weight.is_leaf and not weight.is_contiguous()
    is_transposed = is_transposed and leaf_behind(weight) is not None
    if is_transposed:
        with torch.enable_grad():
            weight, dy, x = weight.t(), x, dy
    matrix = dy.shape[-1], x.shape[-1]

    def add_in_order(sums: Accumulator, rows: _batch.NamedRows) -> None:
        sums.add_products(context(), _step_by_step(dy, rows), _step_by_step(x, rows), rows.first_sample)

    gradient = ordered_terms(weight, matrix, add_in_order)
    if gradient is None:
        (gradient,) = summed_terms(
            [weight], lambda sums: sums.add_products(context(), rows_of(dy), rows_of(x)), [matrix]
        )
    return gradient.t() if gradient is not None and is_transposed else gradient
