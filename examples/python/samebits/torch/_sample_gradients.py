"""The gradient of a computed row that is broadcast to all samples, such as one of position embeddings.

It is what it would be had the row been computed for each sample: every node behind it runs once for each, just before
autograd runs it with zeros. So the row's length may follow the padding, and a micro-batch of one sample is no
exception.
"""

from typing import Any

import torch
from torch import Tensor

from . import _batch, _private, _ranks
from ._gradient_totals import is_zeros, zeros_for
from ._kernels import apply, context
from ._parameter_gradients import gradient_of
from ._policy import current
from ._shared_gradients import before_node

_NAME = "samebits samples"

#: A row may be broadcast within the nodes of another, and is then spread again for each of that one's samples.
_Path = tuple[int, ...]


def _hand_on(node: Any, place: int, gradients: Tensor, rows: _batch.NamedRows | None, path: _Path) -> None:
    """`gradients` has one for each sample, along a new first axis."""
    if hasattr(node, "variable"):
        with _ranks.deferring_failure():
            gradient_of(node.variable).pending().add_sums(context(), gradients.reshape(len(gradients), -1), None)
        return
    task, waiting = node.metadata.get(_NAME, (None, None))
    if task != _private.backward_pass_id():
        node.metadata[_NAME] = _private.backward_pass_id(), (waiting := {})
        before_node(node, lambda own, modes: _run_for_each_sample(own, modes, rows))
    # Uses that flatten the samples differently have different numbers of rows.
    earlier = waiting.setdefault((path, len(gradients)), {}).get(place)
    waiting[path, len(gradients)][place] = gradients if earlier is None else apply("add", earlier, gradients)


def _run_once(node: Any, modes: list[Any], gradients: list[Tensor]) -> list[Tensor | None]:
    if hasattr(node, "kept"):
        # Its first input is not a tensor, and autograd has an edge only for those.
        found = node.apply(*gradients)[1:]
        return [each for each, given in zip(found, node.kept[2], strict=True) if isinstance(given, Tensor)]
    with _private.dispatch_modes(modes):
        found = node(*gradients)
    return list(found) if isinstance(found, tuple) else [found]


def _run_for_each_sample(node: Any, modes: list[Any], rows: _batch.NamedRows | None) -> None:
    _, waiting = node.metadata.pop(_NAME)
    alone = None if rows is None else rows.of_one_sample()
    for (path, count), by_place in waiting.items():
        absent, results, outer = _private.zero_gradients(node), [], current.sample_rows
        try:
            for s in range(count):
                current.sample_rows = alone, (*path, s)
                given = [by_place[i][s] if i in by_place else zeros for i, zeros in enumerate(absent)]
                results.append(_run_once(node, modes, given))
        finally:
            current.sample_rows = outer
        for (below, place), own in zip(node.next_functions, zip(*results, strict=True), strict=True):
            if below is not None and not all(each is None or is_zeros(each) for each in own):
                like = _private.zero_gradients(below)[place]
                _hand_on(
                    below, place, torch.stack([each.sum_to_size(like.shape) for each in own]).to(like.dtype), rows, path
                )


def spread_over_samples(x: Tensor, gradients: Tensor) -> Tensor:
    """Takes a gradient of `x` for each sample, and returns the zeros for autograd."""
    if not is_zeros(gradients):
        path = () if current.sample_rows is None else current.sample_rows[1]
        _hand_on(x.grad_fn, x.output_nr, gradients, _batch.rows(), path)
    return zeros_for(x)
