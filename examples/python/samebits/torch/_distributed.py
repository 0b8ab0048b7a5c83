"""Merging exact gradients across ranks."""

import torch
import torch.distributed as dist
from torch import Tensor

from .. import _sums
from . import _private, _ranks
from ._errors import UnsupportedError
from ._parameter_gradients import ExactGradient, gradient_of
from ._penalties import refuse_repeated_penalty
from ._private import GradBucket


def _check_with_others(group: _ranks.Group, gradients: list[ExactGradient]) -> None:
    """What the shared tensors give is not merged, so all ranks must have the same."""
    parts = [each for gradient in gradients for each in gradient.total.parts.values()]
    fact = len(gradients) + sum(_sums.digest(part.nan_to_num()) for holder, part in parts if not holder.is_summed)
    lacks_merger = any(holder.is_summed and not holder.is_merged for holder, _ in parts)
    has_penalty = any(value is None for each in gradients for _, value in each.penalties)
    is_split = any(each.is_split for each in gradients)
    found = _ranks.agree(group, _ranks.Topic.BUCKET, fact, has_penalty, is_split, lacks_merger)
    penalties, splits, lacks = zip(*found, strict=True)
    if any(lacks):
        raise UnsupportedError(
            "samebits: a computed tensor that the samples share was used under no_sync, but not in the pass that merges"
        )
    if sum(penalties) > 1 and any(splits):
        refuse_repeated_penalty(next((each.policy for each in gradients if each.penalties), gradients[0].policy))


def _merge_ordered(group: _ranks.Group, gradients: list[ExactGradient], parameters: list[Tensor]) -> None:
    groups = torch.tensor([each.total.group or 0 for each in gradients], device="cpu")
    dist.all_reduce(groups, dist.ReduceOp.MAX, group)
    if not groups.any():
        return
    differs = any(each.total.group not in (None, size) for each, size in zip(gradients, groups.tolist(), strict=True))
    _ranks.agree(group, _ranks.Topic.ORDERED, differs * (1 + dist.get_rank(group)))
    for gradient, parameter, size in zip(gradients, parameters, groups.tolist(), strict=True):
        if size > 0:
            merged = gradient.total.new_sums(size)
            _ranks.merge_ordered(group, gradient.total.open_ordered(size), merged, parameter)
            gradient.total.ordered = merged


def all_reduce_hook(group: "dist.ProcessGroup | None", bucket: GradBucket) -> torch.futures.Future[torch.Tensor]:
    """For `DistributedDataParallel.register_comm_hook(None, all_reduce_hook)`, or with its process group for None.

    It adds the ranks' exact sums as integers, and rounds them once into `.grad`. It does not divide by the number of
    ranks, since a mean loss has divided by the global count.
    """
    parameters = bucket.parameters()
    gradients = [gradient_of(parameter) for parameter in parameters]
    with _ranks.noting_failure():
        for parameter, gradient in zip(parameters, gradients, strict=True):
            if gradient.written_in != _private.backward_pass_id():
                gradient.follow_grad(parameter.grad)
    _check_with_others(group, gradients)
    for gradient in gradients:
        gradient.written_in = None
    _merge_ordered(group, gradients, parameters)
    _ranks.merge_exact(group, [gradient.total.exact for gradient in gradients])
    with _ranks.noting_failure():
        for gradient, parameter, slot in zip(gradients, parameters, bucket.gradients(), strict=True):
            gradient.total.has_terms = gradient.total.group is None or any(gradient.total.exact.used_windows())
            # A bucket holds a dense parameter's gradient with the parameter's strides.
            (
                slot if parameter.is_contiguous() else slot.as_strided(slot.shape, torch.empty_like(parameter).stride())
            ).copy_(gradient.total.rounded())
            gradient.note_merger(dist.get_rank(group) == 0)
    _ranks.agree(group, _ranks.Topic.BUCKET, len(gradients))
    done: torch.futures.Future[torch.Tensor] = torch.futures.Future()
    done.set_result(bucket.buffer())
    return done
