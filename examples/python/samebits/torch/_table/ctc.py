"""The connectionist temporal classification loss. Its tensors here are steps x samples x places in the label."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from .registry import decomposition

Lengths = Tensor | Sequence[int]


class _Lattice(NamedTuple):
    #: Samples x places: the label, with a blank before, between and after.
    classes: Tensor
    #: The log-probability of each place's class.
    scores: Tensor
    steps: Tensor
    places: Tensor


def _lattice(scores: Tensor, labels: Tensor, steps: Lengths, lengths: Lengths, blank: int) -> _Lattice:
    steps, lengths = (torch.as_tensor(each, dtype=torch.int64).reshape(-1) for each in (steps, lengths))
    if scores.dim() != 3 or scores.numel() == 0 or not len(steps) == len(lengths) == scores.shape[1]:
        raise ValueError("the shapes do not fit")
    if bool((steps < 0).any() | (steps > len(scores)).any() | (lengths < 0).any()):
        raise ValueError("a length is out of range")
    is_label = torch.arange(int(lengths.max()), device="cpu") < lengths[:, None]
    classes = lengths.new_full((len(lengths), 2 * is_label.shape[1] + 1), blank)
    given = labels if labels.dim() == 1 else labels[:, : is_label.shape[1]][is_label]
    classes[:, 1::2][is_label] = given.long()
    return _Lattice(classes, scores.gather(2, classes.expand(len(scores), -1, -1)), steps, 2 * lengths + 1)


def _prefixes(classes: Tensor, scores: Tensor) -> Tensor:
    """The log-probability of all paths up to each step and place. A path may skip a blank between unequal classes."""
    cannot_skip = classes == F.pad(classes, (2, 0), value=-1)[:, :-2]
    last = torch.full_like(scores[0], -math.inf)
    last[:, 0] = 0
    found = []
    for step in scores:
        before = F.pad(last, (2, 0), value=-math.inf)
        skipped = before[:, :-2].masked_fill(cannot_skip, -math.inf)
        last = torch.logaddexp(torch.logaddexp(last, before[:, 1:-1]), skipped) + step
        found.append(last)
    return torch.stack(found)


@decomposition("_ctc_loss _ctc_loss.Tensor")
def ctc_loss(
    scores: Tensor, labels: Tensor, steps: Lengths, lengths: Lengths, blank: int = 0, zero_infinity: bool = False
) -> tuple[Tensor, Tensor]:
    lattice = _lattice(scores, labels, steps, lengths, blank)
    prefixes = _prefixes(lattice.classes, lattice.scores)
    samples = torch.arange(scores.shape[1], device="cpu")
    ends = F.pad(prefixes[lattice.steps - 1, samples], (1, 0), value=-math.inf)
    total = torch.logaddexp(ends[samples, lattice.places], ends[samples, lattice.places - 1])
    total = torch.where(lattice.steps > 0, total, torch.where(lattice.places > 1, -math.inf, total.new_zeros(())))
    return -total, prefixes.transpose(0, 1)


@decomposition("_ctc_loss_backward _ctc_loss_backward.Tensor")
def ctc_loss_backward(
    g: Tensor,
    scores: Tensor,
    labels: Tensor,
    steps: Lengths,
    lengths: Lengths,
    losses: Tensor,
    prefixes: Tensor,
    blank: int,
    zero_infinity: bool = False,
) -> Any:
    lattice = _lattice(scores, labels, steps, lengths, blank)
    # The suffixes are the prefixes of each sample's mirror image.
    step = lattice.steps - 1 - torch.arange(len(scores), device="cpu")[:, None]
    place = lattice.places[:, None] - 1 - torch.arange(lattice.classes.shape[1], device="cpu")
    samples = torch.arange(scores.shape[1], device="cpu")[:, None]
    mirror = step.clamp_min(0)[..., None], samples, place.clamp_min(0)
    suffixes = _prefixes(lattice.classes[mirror[1:]], lattice.scores[mirror])[mirror]
    through = prefixes.transpose(0, 1) + suffixes
    shares = (through + losses[:, None] - lattice.scores).exp().masked_fill((place < 0) | (through == -math.inf), 0)
    expected = scores.new_zeros(scores.shape).scatter_add(2, lattice.classes.expand(shares.shape), shares)
    gradient = ((scores.exp() - expected) * g[:, None]).masked_fill(
        losses.isinf()[:, None], 0 if zero_infinity else math.nan
    )
    return gradient.masked_fill(step[..., None] < 0, 0)
