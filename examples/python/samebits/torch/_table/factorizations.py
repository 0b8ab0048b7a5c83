"""QR, and the two solvers that follow from it: initialisers and perspective transforms use them."""

from typing import Any

import torch
from torch import Tensor

from ... import _factorizations
from .._kernels import context
from .registry import decomposition, kernel


def _column_major(x: Tensor) -> Tensor:
    """As LAPACK leaves its results."""
    return x.mT.contiguous().mT


@kernel("linalg_qr")
def qr(a: Tensor, mode: Any = "reduced") -> tuple[Tensor, Tensor]:
    found = _factorizations.qr(a, mode, ctx=context())
    return (a.new_empty(0), _column_major(found)) if mode == "r" else (_column_major(found[0]), _column_major(found[1]))


def _substituted(a: Tensor, b: Tensor, is_upper: bool, has_unit_diagonal: bool) -> Tensor:
    """The x of a @ x = b, row by row."""
    size = a.shape[-1]
    x = b.expand(*torch.broadcast_shapes(a.shape[:-2], b.shape[:-2]), -1, -1).clone()
    for i in reversed(range(size)) if is_upper else range(size):
        row, known = slice(i, i + 1), slice(i + 1, None) if is_upper else slice(i)
        rest = x[..., row, :] - a[..., row, known] @ x[..., known, :]
        x[..., row, :] = rest if has_unit_diagonal else rest / a[..., row, row]
    return x


@decomposition("linalg_solve_triangular")
def solve_triangular(a: Tensor, b: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False) -> Any:
    if min(a.dim(), b.dim()) < 2 or not a.shape[-1] == a.shape[-2] == b.shape[-2 if left else -1]:
        raise ValueError("the shapes do not fit")
    x = _substituted(a, b, upper, unitriangular) if left else _substituted(a.mT, b.mT, not upper, unitriangular).mT
    return [_column_major(x)]


@decomposition("linalg_lstsq")
def least_squares(a: Tensor, b: Tensor, rcond: float | None = None, *, driver: str | None = None) -> Any:
    """With the driver "gels", which takes the rank to be full, for one matrix that is not wide."""
    if driver != "gels" or a.dim() != 2 or b.dim() not in (1, 2) or not 0 < a.shape[1] <= len(a) == len(b):
        return NotImplemented
    q, r = qr(a)
    if not r.diagonal().all():
        raise ValueError("the matrix does not have full rank")
    columns = b[:, None] if b.dim() == 1 else b
    x = _substituted(r, q.mT @ columns, True, False)
    misses = (a @ x - columns).square().sum(0) if len(a) > len(r) else a.new_empty(0)
    # LAPACK solves in the place of b.
    x = x.new_empty_strided(x.shape, (1, len(a))).copy_(x)
    return [x[:, 0] if b.dim() == 1 else x, misses, a.new_empty(0, dtype=torch.int64), a.new_empty(0)]
