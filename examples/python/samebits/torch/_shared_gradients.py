"""The gradient of a computed tensor that all samples share, such as a normalised weight.

Its terms are summed exactly over the global batch. Each backward pass rounds the sum so far and takes that on to the
leaves, in a pass of its own, whose results replace those of the one before. Autograd itself carries zeros that way.

Each micro-batch computes the tensor anew. Two are the same one if they give a fixed probe the same gradients.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor
from torch.autograd.graph import GradientEdge

from .. import _core, _sums
from .._core import Accumulator
from . import _batch, _private, _ranks
from ._gradient_totals import Matrix, Total
from ._kernels import context
from ._parameter_gradients import ExactGradient, accumulates, gradient_of, is_watched, sums_for
from ._policy import Policy, current, in_force
from ._shared_tensors import leaves_among, mark_as_shared, nodes_behind, structure_of


class SharedSum:
    """The terms of one shared tensor, in all the passes of a step."""

    def __init__(self, terms: Total, structure: Hashable, is_summed: bool) -> None:
        self.terms = terms
        self.structure = structure
        #: Otherwise each pass and each rank has the same terms, which count once.
        self.is_summed = is_summed
        self.is_merged = False
        self.first_pass = self.latest_pass = _private.backward_pass_id()

    def bytes(self) -> int:
        return self.terms.bytes()

    def add(self, terms: Total, module: Any, policy: Policy) -> None:
        is_repeat = not self.is_summed and self.latest_pass != _private.backward_pass_id()
        if is_repeat and not torch.equal(terms.rounded().nan_to_num(), self.terms.rounded().nan_to_num()):
            policy.refuse(
                "a term of samebits.torch.once that has another factor in another backward pass of the step",
                "Give it the same factor in each micro-batch, and add it to one loss only",
            )
        if is_repeat or (self.is_merged and dist.get_rank(module.process_group) != 0):
            self.terms = terms
        else:
            self.terms.open_exact().merge(terms.exact)
        self.is_merged, self.latest_pass = False, _private.backward_pass_id()


class _Waiting:
    """The terms that one pass has for one result of a node."""

    def __init__(self, x: Tensor, is_summed: bool) -> None:
        self.terms = Total(x.shape, x.dtype)
        self.place = x.output_nr
        self.is_summed = is_summed
        self.task = _private.backward_pass_id()
        self.policy = in_force()
        rows = _batch.rows()
        self.may_be_split = rows is None or rows.is_split

    def _gradients(self, node: Any, leaves: Sequence[Tensor], g: Tensor) -> Sequence[Tensor]:
        outer, current.is_in_shared_pass = current.is_in_shared_pass, True
        try:
            edges: Any = [GradientEdge(node, self.place)]
            found = torch.autograd.grad(edges, leaves, [g], retain_graph=True, allow_unused=True)
        finally:
            current.is_in_shared_pass = outer
        return [torch.zeros_like(leaf) if each is None else each for leaf, each in zip(leaves, found, strict=True)]

    def _fingerprint(self, node: Any, leaves: Sequence[Tensor]) -> int:
        probe = self.terms.empty()
        _core.draw(context(), "uniform", _core.Stream(0, "probe"), 0, None, 1, 2, probe.view(1, -1))
        digests = [_sums.digest(each.nan_to_num()) for each in self._gradients(node, leaves, probe)]
        return hash((*digests, *self.terms.shape))

    def _sum_of(self, key: Hashable, structure: Hashable, gradients: Sequence[ExactGradient], module: Any) -> SharedSum:
        held = [each.total.parts.get(key) for each in gradients]
        if all(each is not None and each[0] is held[0][0] for each in held):  # type: ignore[index]
            found: SharedSum = held[0][0]  # type: ignore[index]
            found.add(self.terms, module, self.policy)
            return found
        for gradient in gradients:
            if (earlier := gradient.total.parts.pop(key, None)) and not gradient.is_kept_elsewhere:
                # Another leaf's `.grad` was cleared, and this one's was not.
                gradient.total.add(earlier[1])
            if self.may_be_split and any(
                other.structure == structure and other.first_pass != self.task
                for other, _ in gradient.total.parts.values()
            ):
                self.policy.refuse(
                    "a computed tensor that all samples share, but that differs from one micro-batch to the next",
                    "It must not depend on the samples or on their padding: pad to one length, or slice it after you "
                    "have computed it. Or train under samebits.torch.enable()",
                )
        return SharedSum(self.terms, structure, self.is_summed)

    def settle(self, node: Any) -> None:
        nodes = nodes_behind(node)
        leaves = [leaf for leaf in leaves_among(nodes) if accumulates(leaf)]
        gradients = [gradient_of(leaf) for leaf in leaves]
        for gradient in gradients:
            gradient.this_pass()
        module, merges = _ranks.module_of(leaves)
        fingerprint, shared = 0, None
        with _ranks.deferring_failure():
            fingerprint = self._fingerprint(node, leaves)
            key = (fingerprint, self.is_summed, *map(id, leaves))
            shared = self._sum_of(key, structure_of(nodes), gradients, module)
        if merges and self.is_summed:
            _ranks.agree(module.process_group, _ranks.Topic.SHARED_TENSOR, fingerprint)
            assert shared is not None
            _ranks.merge_exact(module.process_group, [shared.terms.exact])
            shared.is_merged = True
        with _ranks.deferring_failure():
            if shared is not None:
                for gradient, part in zip(
                    gradients, self._gradients(node, leaves, shared.terms.rounded()), strict=True
                ):
                    gradient.total.parts[key] = shared, part
                    gradient.written_in = None


def before_node(node: Any, work: Callable[[Any, list[Any]], None]) -> None:
    """Once, in this backward pass, when the node has all its gradients. `work` gets it, and its dispatch modes."""
    task = _private.backward_pass_id()

    def hook(_: object) -> None:
        if _private.backward_pass_id() == task or not current.is_in_shared_pass:
            handle.remove()
        if _private.backward_pass_id() == task:
            with _private.without_function_modes(), _private.dispatch_modes([]) as modes:
                work(_private.running_node(), modes)

    handle = node.register_prehook(hook)


def can_keep_terms(x: Tensor, is_for_all: bool = True) -> bool:
    """Whether a computed tensor's gradient goes on to `.grad`, unseen. Otherwise this pass gives it a plain one.

    If the terms are summed for all samples, nothing behind the tensor belongs to a sample.
    """
    nodes = nodes_behind(x.grad_fn)
    keeps = any(map(accumulates, leaves_among(nodes)))
    if keeps and is_watched(x):
        in_force().refuse(
            "a hook or retain_grad on a computed tensor that all samples share, which would see a rounded part",
            "Read the gradients of its parameters, or train under samebits.torch.enable()",
        )
        keeps = False
    if is_for_all or not keeps:
        mark_as_shared(nodes)
    return keeps


def sums_of_shared(
    x: Tensor, matrix: Matrix | None, is_summed: bool = True
) -> tuple[Accumulator, Callable[[], Tensor]]:
    """As `sums_for`, for a computed tensor that `can_keep_terms`."""
    node: Any = x.grad_fn
    name = ("samebits terms", x.output_nr)
    waiting = node.metadata.get(name)
    if waiting is None or waiting.task != _private.backward_pass_id():
        waiting = node.metadata[name] = _Waiting(x, is_summed)
        before_node(node, lambda own, _: own.metadata.pop(name).settle(own))
    return sums_for(waiting.terms, x, matrix, None)
