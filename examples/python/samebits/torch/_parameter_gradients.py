"""A parameter's exact gradient, and how it reaches `.grad`.

A backward pass adds its terms to the parameter's `pending` sums, and hands autograd zeros. Once autograd has come to
the parameter, a hook rounds those sums. If the pass accumulates, a second hook rounds the `total` into `.grad`.

The first pass of a step adds to the total itself. A later one has sums of its own until those hooks, so that it does
no harm if it fails.
"""

import weakref
from collections.abc import Callable, Hashable

import torch
from torch import Tensor
from torch.utils.hooks import unserializable_hook
from torch.utils.weak import WeakIdKeyDictionary

from .._core import Accumulator
from . import _batch, _private, _ranks
from ._gradient_totals import Matrix, Total, is_zeros, zeros_for
from ._policy import Policy, current, in_force


def accumulates(leaf: Tensor) -> bool:
    """Whether the backward pass under way adds to its `.grad`."""
    try:
        return bool(_private.will_run(torch.autograd.graph.get_gradient_edge(leaf).node))
    except RuntimeError:
        # That is its answer for a leaf that torch.autograd.grad asks for.
        return False


class _Pass:
    def __init__(self, sums: Total, accumulates: bool) -> None:
        self.sums = sums
        self.accumulates = accumulates
        #: `.grad` will be the rounded sums, just as they are handed to autograd.
        self.is_all_of_grad = False


class ExactGradient:
    def __init__(self, leaf: Tensor) -> None:
        self.form = (leaf.shape, leaf.dtype)
        self.total = Total(*self.form)
        #: The total of all the ranks, or what `.grad` was changed to since, is counted by another rank.
        self.is_kept_elsewhere = False
        #: Ranks share it, so even a pass in which no rule adds to it goes through the sums.
        self.is_shared = False
        #: Whether the total is that of a step with several micro-batches or ranks.
        self.is_split = False
        #: For each term of the total that belongs to no sample, the pass that it came in.
        self.penalties: dict[tuple[Hashable, Hashable], int] = {}
        #: The pass that rounded the total into `.grad`. None if the total has changed since.
        self.written_in: int | None = None
        self.policy: Policy = in_force()
        self._is_merged = False
        self._version = -1
        self._leaf = weakref.ref(leaf)
        self._passes: dict[int, _Pass] = {}
        self.hooks = [
            leaf.register_hook(unserializable_hook(lambda carried: self._round_pending(carried))),
            leaf.register_post_accumulate_grad_hook(self._accumulate),
        ]

    def this_pass(self) -> _Pass:
        """An earlier one may have failed, or not have accumulated."""
        task, leaf = _private.backward_pass_id(), self._leaf()
        if task not in self._passes:
            if not current.is_in_shared_pass:
                self._passes.clear()
            self.policy = current.block or self.policy
            adds_to_grad = leaf is not None and accumulates(leaf)
            is_first = leaf is not None and adds_to_grad and not self.follow_grad(leaf.grad)
            self._passes[task] = _Pass(self.total if is_first else Total(*self.form), adds_to_grad)
        found = self._passes[task]
        if found.accumulates and (rows := _batch.rows()) is not None:
            self.is_split |= rows.is_split
        return found

    def pending(self) -> Accumulator:
        return self.this_pass().sums.open_exact()

    def follow_grad(self, grad: Tensor | None) -> bool:
        """If anything else has changed `.grad`, as `zero_grad` does, the total starts again from that.

        Returns whether the total holds anything.
        """
        was_merged, self._is_merged = self._is_merged, False
        if grad is not None and self.written_in is not None and self._is_unchanged(grad):
            if was_merged and self.is_kept_elsewhere:
                self.total.clear_sums()
                self.written_in = None
            return True
        self.total.clear_sums()
        self.total.parts.clear()
        self.penalties.clear()
        self.written_in, self.is_split = None, False
        is_zero = grad is None or not grad.any()
        self.is_kept_elsewhere &= not is_zero
        if grad is not None and not is_zero and not self.is_kept_elsewhere:
            self.total.add(grad)
        return self.total.has_terms

    def _is_unchanged(self, grad: Tensor) -> bool:
        # Zeros look the same after `zero_grad`, as the gradients of a fresh LoRA layer do.
        if _private.version_of(grad) != self._version and not grad.any():
            return False
        return _have_same_bits(grad, self.rounded_total())

    def rounded_total(self) -> Tensor:
        return self.total.rounded(is_whole=not _ranks.has_module())

    def note_merger(self, is_first_rank: bool) -> None:
        """The total is that of all the ranks, and in `.grad`. A further backward pass must count it once."""
        self.is_shared = self._is_merged = True
        self.is_kept_elsewhere = not is_first_rank
        self.written_in = _private.backward_pass_id()

    def _round_pending(self, carried: Tensor | None) -> Tensor | None:
        leaf = self._leaf()
        if self.is_shared:
            self.this_pass()
        task = _private.backward_pass_id()
        found = self._passes.get(task)
        if found is None or leaf is None or carried is None:
            return None
        if not found.accumulates:
            del self._passes[task]
        if _private.hook_count(leaf) > 1:
            self.policy.refuse(
                "Tensor.register_hook on a parameter, which would see a rounded part",
                "Change .grad after the backward pass, or train under samebits.torch.enable()",
            )
        with _ranks.deferring_failure():
            if not is_zeros(carried):
                found.sums.add(carried)
            found.is_all_of_grad = found.sums is self.total and leaf.grad is None and _private.hook_count(leaf) == 1
            return self.rounded_total() if found.sums is self.total else found.sums.rounded()
        return None

    def _accumulate(self, leaf: Tensor) -> None:
        found = self._passes.pop(_private.backward_pass_id(), None)
        if found is None or leaf.grad is None:
            return
        self.written_in = None
        with _ranks.deferring_failure():
            if found.sums is not self.total and found.sums.has_terms:
                self.total.open_exact().merge(found.sums.exact)
            if not found.is_all_of_grad:
                leaf.grad.copy_(self.rounded_total())
            self._version = _private.version_of(leaf.grad)
            self.written_in = None if _ranks.has_failed() else _private.backward_pass_id()


def _have_same_bits(a: Tensor, b: Tensor) -> bool:
    """Up to the signs of zeros. Two NaNs are equal."""
    return torch.equal(a, b) or bool(((a == b) | (a.isnan() & b.isnan())).all())


_GRADIENTS = WeakIdKeyDictionary()


def known_gradient_of(leaf: Tensor) -> ExactGradient | None:
    found: ExactGradient | None = _GRADIENTS.get(leaf)
    return found


def gradient_of(leaf: Tensor) -> ExactGradient:
    found = known_gradient_of(leaf)
    if found is None or found.form != (leaf.shape, leaf.dtype):
        for hook in found.hooks if found else ():
            hook.remove()
        found = _GRADIENTS[leaf] = ExactGradient(leaf)
    return found


def accumulator_bytes(model: torch.nn.Module) -> int:
    """The memory that the sums of the model's gradients hold, beside `.grad`."""
    return sum(each.total.bytes() for each in map(known_gradient_of, model.parameters()) if each is not None)


def is_watched(x: Tensor) -> bool:
    """Whether the user reads the gradient of this computed tensor."""
    return _private.hook_count(x) > 0 or x.retains_grad


def _is_wanted_itself(view: Tensor, leaf: Tensor) -> bool:
    """Whether anything would read the zeros that the view's gradient is on its way to the leaf."""
    if is_watched(view):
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


def is_all_of(leaf: Tensor, x: Tensor) -> bool:
    """Whether the view has the leaf's elements in their order."""
    return x is leaf or (x.is_contiguous() and x.numel() == leaf.numel())


def sums_for(
    total: Total, x: Tensor, matrix: Matrix | None, places: Callable[[Tensor], Tensor] | None
) -> tuple[Accumulator, Callable[[], Tensor]]:
    """An accumulator for the terms of `x`, and what to call once they are in, which returns zeros for autograd.

    `places` picks the elements of `x` from those of the total. It is None if they are the same.
    """
    if places is None and matrix in (None, total.matrix):
        return total.open_exact(), lambda: zeros_for(x)
    own = Accumulator(*(matrix or (1, x.numel())), x.dtype == torch.float64)

    def move() -> Tensor:
        numbers = torch.arange(total.shape.numel(), device="cpu")
        total.open_exact().merge_at(own, numbers if places is None else places(numbers).reshape(-1).contiguous())
        return zeros_for(x)

    return own, move


def sums_of_leaf(leaf: Tensor, x: Tensor, matrix: Matrix | None) -> tuple[Accumulator, Callable[[], Tensor]]:
    """As `sums_for`, where `x` is the leaf or a view of it."""

    def places(numbers: Tensor) -> Tensor:
        return numbers.as_strided(x.shape, x.stride(), x.storage_offset() - leaf.storage_offset())

    return sums_for(gradient_of(leaf).this_pass().sums, x, matrix, None if is_all_of(leaf, x) else places)
