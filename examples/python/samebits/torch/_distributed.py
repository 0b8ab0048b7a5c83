"""Merging exact gradients across ranks."""

import torch
import torch.distributed as dist

from ._parameter_gradients import gradient_of, limbs_of
from ._private import GradBucket


def all_reduce_hook(group: "dist.ProcessGroup | None", bucket: GradBucket) -> torch.futures.Future[torch.Tensor]:
    """For `DistributedDataParallel.register_comm_hook(None, all_reduce_hook)`, or with its process group for None.

    It adds the ranks' exact sums as integers, and rounds them once into `.grad`. It does not divide by the number of
    ranks, since a mean loss has divided by the global count.
    """
    parameters = bucket.parameters()
    gradients = [gradient_of(parameter) for parameter in parameters]
    for parameter, gradient in zip(parameters, gradients, strict=True):
        gradient.follow_grad(parameter.grad)
    ends = torch.tensor([(-first, end) for first, end in (gradient.total.used_limbs() for gradient in gradients)])
    dist.all_reduce(ends, dist.ReduceOp.MAX, group)
    ranges = [(-first, end) for first, end in ends.tolist()]
    parts = [
        limbs_of(gradient.total, parameter.numel(), *used).view(-1)
        for gradient, parameter, used in zip(gradients, parameters, ranges, strict=True)
    ]
    limbs = torch.cat(parts)
    dist.all_reduce(limbs, dist.ReduceOp.SUM, group)
    totals = limbs.split([len(part) for part in parts])
    for gradient, used, total, parameter, slot in zip(
        gradients, ranges, totals, parameters, bucket.gradients(), strict=True
    ):
        gradient.total.set_limbs(*used, total)
        # A bucket holds a dense parameter's gradient with the parameter's strides.
        (
            slot if parameter.is_contiguous() else slot.as_strided(slot.shape, torch.empty_like(parameter).stride())
        ).copy_(gradient.round_total())
        gradient.is_shared = True
        # So that a further backward pass counts this total once.
        gradient.is_kept_elsewhere = dist.get_rank(group) != 0
        if gradient.is_kept_elsewhere:
            gradient.total.clear()
    done: torch.futures.Future[torch.Tensor] = torch.futures.Future()
    done.set_result(bucket.buffer())
    return done
