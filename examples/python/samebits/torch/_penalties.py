"""Terms of a loss that belong to no sample, such as a penalty on the weights."""

from collections.abc import Sequence

import torch
from torch import Tensor

from . import _batch, _private
from ._gradient_totals import is_zeros
from ._parameter_gradients import accumulates, gradient_of
from ._policy import Policy, current, in_force
from ._shared_tensors import is_in_shared_graph, is_parameter, is_shared, leaves_among, nodes_behind, structure_of


def refuse_repeated_penalty(policy: Policy) -> None:
    policy.refuse(
        "a term of weights alone, such as a penalty, that counts once for each micro-batch and rank",
        "Add samebits.torch.once(term) in its place, or use the optimiser's weight_decay",
    )


def note_penalty(x: Tensor, g: Tensor) -> None:
    """In a backward pass: `x` comes from parameters alone, and is summed into the loss."""
    if current.block is None or is_in_shared_graph() or is_zeros(g):
        return
    nodes = nodes_behind(torch.autograd.graph.get_gradient_edge(x).node)
    task, structure = _private.backward_pass_id(), structure_of(nodes)
    for gradient in map(gradient_of, filter(accumulates, leaves_among(nodes))):
        gradient.this_pass()
        if gradient.penalties.setdefault(structure, task) != task and gradient.is_split:
            refuse_repeated_penalty(in_force())


def note_lone_terms(addends: Sequence[object], g: Tensor) -> None:
    """Of a sum of two numbers. With one sample, the sum may be that sample's own, and the other number a bias."""
    rows = _batch.rows()
    if rows is None or len(rows.ids) == 1:
        return
    tracked = [x for x in addends if isinstance(x, Tensor) and x.requires_grad]
    lone = [x for x in tracked if is_parameter(x) or is_shared(x)]
    if len(tracked) == 2 and len(lone) == 1:
        note_penalty(lone[0], g)
