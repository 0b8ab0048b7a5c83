"""Terms of a loss that belong to no sample, such as a penalty on the weights."""

from collections.abc import Hashable, Sequence

import torch
from torch import Tensor

from .. import _sums
from . import _batch, _private, _ranks
from ._gradient_totals import is_zeros
from ._parameter_gradients import accumulates, gradient_of, known_gradient_of
from ._policy import Policy, current, in_force
from ._shared_tensors import (
    has_no_rows,
    is_in_shared_graph,
    is_mean_loss,
    is_of_weights,
    leaves_among,
    nodes_behind,
    structure_of,
)


def refuse_repeated_penalty(policy: Policy) -> None:
    policy.refuse(
        "a term of weights alone, such as a penalty, that counts once for each micro-batch and rank",
        "Add samebits.torch.once(term) in its place, or use the optimiser's weight_decay",
    )


def _note(x: Tensor, g: Tensor, value: Hashable) -> None:
    if is_in_shared_graph() or is_zeros(g):
        return
    rows = _batch.rows()
    nodes = nodes_behind(torch.autograd.graph.get_gradient_edge(x).node)
    task, key = _private.backward_pass_id(), (structure_of(nodes), value)
    for leaf in filter(accumulates, leaves_among(nodes)):
        # A leaf that has only plain gradients keeps them, unless the step is known to be split.
        if known_gradient_of(leaf) is None and not (_ranks.has_module() or (rows is not None and rows.is_split)):
            continue
        gradient = gradient_of(leaf)
        gradient.this_pass()
        if gradient.penalties.setdefault(key, task) != task and gradient.is_split:
            refuse_repeated_penalty(in_force())


def note_total(x: Tensor, g: Tensor) -> None:
    """In a backward pass, where all of `x` is reduced to one number."""
    if current.block is None:
        return
    if is_of_weights(x):
        _note(x, g, None)
    elif (rows := _batch.rows()) is not None and rows.is_split and has_no_rows(x, len(rows.ids)):
        # Constants or lookups are behind it, which may be data after all. Data would not give the same value twice.
        _note(x, g, _sums.digest(x.detach()))


def _beside_loss(operands: Sequence[object]) -> list[Tensor]:
    """Those that come from the weights alone, if another is a loss."""
    rows = _batch.rows()
    tracked = [x for x in operands if isinstance(x, Tensor) and x.requires_grad]
    if rows is None or len(tracked) < 2:
        return []
    lone = [x for x in tracked if is_of_weights(x)]
    others = [x for x in tracked if all(x is not each for each in lone)]
    # With one sample, a number may be that sample's own, and the other a bias.
    is_loss = lone and any((x.dim() == 0 and len(rows.ids) != 1) or is_mean_loss(x) for x in others)
    return lone if is_loss else []


def note_addends(operands: Sequence[object], g: Tensor) -> None:
    """In the backward pass of a sum or a stack."""
    for x in _beside_loss(operands) if g.dim() <= 1 else ():
        _note(x, g, None)


def note_factors(operands: Sequence[object], g: Tensor) -> None:
    """In the backward pass of a product or a quotient."""
    if g.dim() <= 1 and (rows := _batch.rows()) is not None and rows.is_split and _beside_loss(operands):
        in_force().warn_once(
            "weighted loss",
            "a learned weight on a loss gets that loss as each micro-batch has rounded it, so its bits may vary",
            "Weight each sample's loss, with reduction='none', and take the mean afterwards.",
        )
