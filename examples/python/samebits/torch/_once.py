"""A term of the loss that counts once in a step."""

from typing import Any

import torch
from torch import Tensor

from ._autograd import is_tracked, record
from ._kernels import context
from ._policy import current
from ._private import without_dispatch_modes, without_function_modes
from ._shared_gradients import can_keep_terms, sums_of_shared
from ._shared_tensors import SamplesEnter, is_in_shared_graph


def once(term: Tensor) -> Any:
    """For a term of the loss that is computed from the weights alone, such as a penalty on them.

    Add it to the loss of every micro-batch on every rank, inside `invariant()`. Its gradient then counts once in the
    step. Its value is that of `term`, so a sum of the micro-batches' losses still holds it several times.
    """
    if not is_tracked(term):
        return term
    if current.block is None:
        raise RuntimeError("samebits.torch.once needs `with samebits.torch.invariant():` around it and its term")
    with without_function_modes(), without_dispatch_modes():
        own = term.clone()

        def rule(g: Tensor) -> tuple[Tensor]:
            if is_in_shared_graph() or not can_keep_terms(own):
                return (g,)
            sums, done = sums_of_shared(own, None, is_summed=False)
            sums.add_sums(context(), g.reshape(1, -1), None)
            return (done(),)

        # From here on it stands for the samples, so nothing takes it for a penalty again.
        return record(own.detach().clone(), (own,), rule, torch.clone, (), SamplesEnter.BY_SPREADING)
