"""A parameter's exact gradient, and how it reaches `.grad`.

A backward pass adds its terms to the parameter's `pending` sums, and hands autograd zeros. Once autograd has come to
the parameter, a hook rounds those sums. If the pass accumulates, a second hook adds them to the `total`, and rounds
that into `.grad`.
"""

import weakref
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor
from torch.utils.hooks import unserializable_hook
from torch.utils.weak import WeakIdKeyDictionary

from .._core import Accumulator
from . import _private
from ._kernels import context
from ._policy import in_force

#: Rows and columns.
Matrix: TypeAlias = tuple[int, int]


def limbs_of(sums: Accumulator, count: int, first: int, end: int) -> Tensor:
    limbs = torch.empty(count, max(end - first, 0), dtype=torch.int64, device="cpu")
    sums.read_limbs(first, end, limbs.view(-1))
    return limbs


class ExactGradient:
    def __init__(self, leaf: Tensor) -> None:
        self.form = (leaf.shape, leaf.dtype)
        self.matrix = (leaf.shape[0], leaf.shape[1:].numel()) if leaf.dim() > 1 else (1, leaf.numel())
        self.total = self.new_sums()
        #: The total is that of all the ranks, and another rank keeps it.
        self.is_kept_elsewhere = False
        #: Ranks share it, so even a pass in which no rule adds to it goes through the sums.
        self.is_shared = False
        self._leaf = weakref.ref(leaf)
        self._is_empty = True
        self._written: Tensor | None = None
        self._pending = self.new_sums()
        self._task: int | None = None
        self._policy = in_force()
        self.hooks = [
            leaf.register_hook(unserializable_hook(lambda carried: self._round_pending(carried))),
            leaf.register_post_accumulate_grad_hook(self._accumulate),
        ]

    def new_sums(self) -> Accumulator:
        return Accumulator(*self.matrix, self.form[1] == torch.float64)

    def pending(self) -> Accumulator:
        """Of the backward pass under way. An earlier one may have failed, or not have accumulated."""
        if self._task != _private.backward_pass_id():
            self._task = _private.backward_pass_id()
            self._pending.clear()
            self._policy = in_force()
        return self._pending

    def follow_grad(self, grad: Tensor | None) -> None:
        """If anything else has changed `.grad`, as `zero_grad` does, the total starts again from that."""
        if grad is not None and self._written is not None and torch.equal(grad, self._written):
            return
        self.total.clear()
        self._written = None
        is_zero = grad is None or not grad.any()
        self.is_kept_elsewhere &= not is_zero
        self._is_empty = is_zero or self.is_kept_elsewhere
        if grad is not None and not self._is_empty:
            self.total.add_sums(context(), grad.reshape(1, -1), None)

    def round_total(self) -> Tensor:
        """What `.grad` is about to be."""
        self._is_empty = False
        self._written = self._rounded(self.total)
        return self._written

    def _rounded(self, sums: Accumulator) -> Tensor:
        out = torch.empty(self.form[0], dtype=self.form[1], device="cpu")
        sums.round_to(out.view(-1))
        return out

    def _round_pending(self, carried: Tensor | None) -> Tensor | None:
        leaf = self._leaf()
        if self.is_shared:
            self.pending()
        if self._task != _private.backward_pass_id() or leaf is None or carried is None:
            return None
        if _private.hook_count(leaf) > 1:
            self._policy.refuse(
                "Tensor.register_hook on a parameter, which would see a rounded part",
                "Change .grad after the backward pass, or train under samebits.torch.enable()",
            )
        if carried.any():
            self._pending.add_sums(context(), carried.reshape(1, -1), None)
        self.follow_grad(leaf.grad)
        return self._rounded(self._pending)

    def _accumulate(self, leaf: Tensor) -> None:
        if self._task != _private.backward_pass_id() or leaf.grad is None:
            return
        if self._is_empty:
            self.total, self._pending = self._pending, self.total
        else:
            self.total.merge(self._pending)
        leaf.grad.copy_(self.round_total())
        self._task = None


_GRADIENTS = WeakIdKeyDictionary()


def gradient_of(leaf: Tensor) -> ExactGradient:
    found: ExactGradient | None = _GRADIENTS.get(leaf)
    if found is None or found.form != (leaf.shape, leaf.dtype):
        for hook in found.hooks if found else ():
            hook.remove()
        found = _GRADIENTS[leaf] = ExactGradient(leaf)
    return found


def _is_wanted_itself(view: Tensor, leaf: Tensor) -> bool:
    """Whether anything would read the zeros that the view's gradient is on its way to the leaf."""
    if _private.hook_count(view) > 0 or view.retains_grad:
        return True
    try:
        reaches_leaf = _private.will_run(torch.autograd.graph.get_gradient_edge(leaf).node)
    except RuntimeError:
        # That is its answer for a leaf that torch.autograd.grad asks for.
        return False
    return not reaches_leaf and view.grad_fn is not None and bool(_private.will_run(view.grad_fn))


def leaf_behind(x: Tensor) -> Tensor | None:
    """The leaf that `x` is, or is a view of. `x` requires a gradient."""
    if x.is_leaf:
        return x
    base = _private.base_of(x)
    if base is None or not (base.is_leaf and base.requires_grad and base.is_contiguous()):
        return None
    return None if _is_wanted_itself(x, base) else base


def sums_of_leaf(leaf: Tensor, x: Tensor, matrix: Matrix | None) -> tuple[Accumulator, Callable[[], Tensor]]:
    """An accumulator for the terms of `x`, which is the leaf or a view of it, and what to call once they are in.

    That returns the zeros which autograd carries in their place.
    """
    gradient = gradient_of(leaf)

    def zeros() -> Tensor:
        return x.new_zeros(()).expand(x.shape)

    if (x is leaf or (x.is_contiguous() and x.numel() == leaf.numel())) and matrix in (None, gradient.matrix):
        return gradient.pending(), zeros
    own = Accumulator(*(matrix or (1, x.numel())), x.dtype == torch.float64)

    def move() -> Tensor:
        # Sums are integers, so those of a view's elements can be moved to their places.
        places = torch.arange(leaf.numel(), device="cpu")
        if x is not leaf:
            places = places.as_strided(x.shape, x.stride(), x.storage_offset() - leaf.storage_offset())
        used = own.used_limbs()
        limbs = limbs_of(own, x.numel(), *used)
        moved = gradient.new_sums()
        moved.set_limbs(
            *used, limbs.new_zeros(leaf.numel(), limbs.shape[1]).index_add_(0, places.reshape(-1), limbs).view(-1)
        )
        gradient.pending().merge(moved)
        return zeros()

    return own, move
