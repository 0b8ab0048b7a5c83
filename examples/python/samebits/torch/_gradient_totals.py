"""All that one gradient is made of, and its rounding."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .._core import Accumulator
from ._kernels import apply, context

#: Rows and columns.
Matrix: TypeAlias = tuple[int, int]


def is_zeros(x: Tensor) -> bool:
    """Quick for the zeros that stand for kept terms, which are one number expanded."""
    return not (x if any(x.stride()) or x.numel() == 0 else x[(0,) * x.dim()]).any()


def zeros_for(x: Tensor) -> Tensor:
    """What autograd carries in place of terms that are kept elsewhere."""
    return x.new_zeros(()).expand(x.shape)


class Total:
    def __init__(self, shape: torch.Size, dtype: torch.dtype) -> None:
        self.shape, self.dtype = shape, dtype
        self.matrix = (shape[0], shape[1:].numel()) if len(shape) > 1 else (1, shape.numel())
        self.exact = self.new_sums()
        #: Whether `exact` may have terms.
        self.has_terms = False
        self.ordered: Accumulator | None = None
        #: That of `ordered`, or None while it is not in use.
        self.group: int | None = None
        #: For each tensor that the samples share: what holds its sum, and what that gives to this gradient.
        self.parts: dict[Hashable, tuple[Any, Tensor]] = {}
        self._latest_group: int | None = None

    def new_sums(self, group: int = 0) -> Accumulator:
        return Accumulator(*self.matrix, self.dtype == torch.float64, group=group)

    def open_exact(self) -> Accumulator:
        self.has_terms = True
        return self.exact

    def open_ordered(self, group: int) -> Accumulator:
        if self.group not in (None, group):
            raise ValueError(f"group is {group}, but was {self.group} earlier in this step")
        if self.ordered is None or self._latest_group != group:
            self.ordered = self.new_sums(group)
        self.group = self._latest_group = group
        return self.ordered

    def add(self, term: Tensor) -> None:
        self.open_exact().add_sums(context(), term.reshape(1, -1), None)

    def clear_sums(self) -> None:
        self.exact.clear()
        self.has_terms = False
        if self.ordered is not None:
            self.ordered.clear()
        self.group = None

    def bytes(self) -> int:
        parts = sum(part.nbytes + holder.bytes() for holder, part in self.parts.values())
        return self.exact.bytes() + (0 if self.ordered is None else self.ordered.bytes()) + int(parts)

    def empty(self) -> Tensor:
        return torch.empty(self.shape, dtype=self.dtype, device="cpu")

    def rounded(self, is_whole: bool = True) -> Tensor:
        """Unless it `is_whole`, the ordered sums may lack samples that other ranks have."""
        others = [part for _, part in self.parts.values()]
        if self.group is not None:
            others.append(self._ordered_value(is_whole))
            if len(others) == 1 and not self.has_terms:
                return others[0]
        sums, out = self.exact, self.empty()
        if others:
            sums = self.new_sums()
            sums.merge(self.exact)
            for each in others:
                sums.add_sums(context(), each.reshape(1, -1), None)
        sums.round_to(context(), out.view(-1))
        return out

    def _ordered_value(self, is_whole: bool) -> Tensor:
        assert self.ordered is not None
        out, parts = self.empty(), self.ordered.parts()
        has_gap = [first for first, _ in parts] != [0, *(end for _, end in parts)][:-1]
        if has_gap and is_whole:
            raise ValueError(
                f"the ordered sums of a weight have the samples {parts}, with a gap. Micro-batches must come in order, "
                "use every weight, and be merged once a step; otherwise leave out group"
            )
        if not has_gap:
            self.ordered.round_to(context(), out.view(-1))
            return out
        self.ordered.copy_part(*parts[0], out.view(-1))
        for first, end in parts[1:]:
            self.ordered.copy_part(first, end, (more := self.empty()).view(-1))
            out = apply("add", out, more)
        return out
