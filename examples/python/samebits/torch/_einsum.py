"""einsum, tensordot and inner, as matrix products from left to right."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from . import _reductions
from ._dtypes import is_integral
from ._handlers import covers
from ._indexing import expand
from ._products import matmul

Labels = list[Hashable]


def _summed_down(x: Tensor, labels: Labels, needed: Labels) -> tuple[Tensor, Labels]:
    axes = [axis for axis, label in enumerate(labels) if label not in needed]
    return _reductions.sum(x, axes) if axes else x, [label for label in labels if label in needed]


def _contract(a: Tensor, of_a: Labels, b: Tensor, of_b: Labels, needed: Labels) -> tuple[Tensor, Labels]:
    """The labels that are summed are taken in the order that `a` has them."""
    a, of_a = _summed_down(a, of_a, needed + of_b)
    b, of_b = _summed_down(b, of_b, needed + of_a)
    sizes = dict(zip(of_a, a.shape, strict=True))
    for label, size in zip(of_b, b.shape, strict=True):
        sizes[label] = size if sizes.get(label, 1) == 1 else sizes[label]
    shared = [label for label in of_a if label in of_b and label in needed]
    inner = [label for label in of_a if label in of_b and label not in needed]
    left = [label for label in of_a if label not in of_b]
    right = [label for label in of_b if label not in of_a]

    def arranged(x: Tensor, labels: Labels, rows: Labels, cols: Labels) -> Tensor:
        order = shared + rows + cols
        x = x.permute([labels.index(label) for label in order])
        wide = torch.Size(sizes[label] for label in order)
        x = x if x.shape == wide else expand(x, wide)
        return x.reshape(*wide[: len(shared)], *(math.prod(sizes[label] for label in part) for part in (rows, cols)))

    out = matmul(arranged(a, of_a, left, inner), arranged(b, of_b, inner, right))
    return out.reshape([sizes[label] for label in shared + left + right]), shared + left + right


def _diagonals(x: Tensor, labels: Labels) -> tuple[Tensor, Labels]:
    """A label that is there several times keeps its first place."""
    for last in reversed(range(len(labels))):
        if (first := labels.index(labels[last])) != last:
            if x.shape[first] != x.shape[last]:
                raise ValueError(f"einsum: the label {labels[last]!r} has two sizes in one operand")
            x, labels = x.diagonal(0, first, last).movedim(-1, first), labels[:last] + labels[last + 1 :]
    return x, labels


def _evaluate(operands: Sequence[Tensor], labels: list[Labels], output: Labels) -> Any:
    if is_integral(operands[0]):
        return NotImplemented
    if any(len(set(own)) != len(own) for own in labels):
        operands, labels = zip(*map(_diagonals, operands, labels), strict=True)  # type: ignore[assignment]
    out, has = operands[0], labels[0]
    for i in range(1, len(operands)):
        out, has = _contract(
            out, has, operands[i], labels[i], output + [label for own in labels[i + 1 :] for label in own]
        )
    out, has = _summed_down(out, has, output)
    return out.permute([has.index(label) for label in output])


def _labels_of(term: str, rank: int) -> Labels:
    """The axes of an ellipsis are numbered from its end, so that they broadcast."""
    before, dots, after = term.partition("...")
    hidden = rank - len(before) - len(after)
    if hidden < 0 or (hidden > 0 and not dots) or not all(letter.isalpha() for letter in before + after):
        raise ValueError(f"einsum: the term {term!r} does not fit {rank} axes")
    return [*before, *range(-hidden, 0), *after]


@covers("einsum")
def einsum(*given: Any) -> Any:
    equation, *operands = given
    if not isinstance(equation, str):
        return NotImplemented
    operands = list(operands[0]) if len(operands) == 1 and not isinstance(operands[0], Tensor) else operands
    inputs, arrow, result = equation.replace(" ", "").partition("->")
    if inputs.count(",") + 1 != len(operands):
        raise ValueError(f"einsum: {equation!r} does not have a term for each of {len(operands)} operands")
    labels = [_labels_of(term, x.dim()) for term, x in zip(inputs.split(","), operands, strict=True)]
    if not arrow:
        result = "..." + "".join(sorted(letter for letter in inputs if letter.isalpha() and inputs.count(letter) == 1))
    hidden = len({label for own in labels for label in own if isinstance(label, int)}) if "..." in result else 0
    return _evaluate(operands, labels, _labels_of(result, len(result.replace("...", "")) + hidden))


@covers("tensordot")
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Any:
    dims = dims.tolist() if isinstance(dims, Tensor) else dims
    in_a, in_b = (range(-dims, 0), range(dims)) if isinstance(dims, int) else dims
    of_a: Labels = list(range(a.dim()))
    of_b: Labels = list(range(a.dim(), a.dim() + b.dim()))
    for i, j in zip(in_a, in_b, strict=True):
        of_b[j] = of_a[i]
    return _evaluate((a, b), [of_a, of_b], [label for label in of_a + of_b if (label in of_a) != (label in of_b)])


@covers("inner")
def inner(input: Tensor, other: Tensor) -> Any:
    return tensordot(input, other, 0 if input.dim() == 0 or other.dim() == 0 else ([-1], [-1]))
