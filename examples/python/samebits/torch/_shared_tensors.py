"""Whether a tensor belongs to the samples, or is computed from parameters alone and so shared by them all."""

import enum
from typing import Any

import torch
from torch import Tensor

from ._private import base_of, result_shape


class SamplesEnter(enum.Enum):
    """How an operation may bring the samples in."""

    #: By any input that has no gradient, which is taken for data.
    BY_DATA = enum.auto()
    #: By an input that is larger than those with gradients. One of their size is a mask, say.
    BY_BROADCASTING = enum.auto()
    #: It makes a row for each sample, by expanding or by indexing.
    BY_SPREADING = enum.auto()


def _brings_samples(node: Any) -> bool:
    _, _, inputs, samples_enter, *_ = node.kept
    tensors = [x for x in inputs or () if isinstance(x, Tensor)]
    if samples_enter is SamplesEnter.BY_BROADCASTING:
        return not any(x.requires_grad and list(x.shape) == result_shape(node) for x in tensors)
    return samples_enter is SamplesEnter.BY_SPREADING or not all(
        x.requires_grad or isinstance(x, torch.nn.Parameter) for x in tensors
    )


def comes_from_parameters_alone(last_node: Any) -> bool:
    """Until the backward pass has run the nodes before it, which then let go of their inputs."""
    waiting = [last_node]
    seen = set()
    while waiting:
        node = waiting.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        if hasattr(node, "variable") and not isinstance(node.variable, torch.nn.Parameter):
            return False
        if hasattr(node, "kept") and _brings_samples(node):
            return False
        waiting.extend(below for below, _ in node.next_functions)
    return True


def is_shared(x: Tensor) -> bool:
    """And computed."""
    return x.grad_fn is not None and comes_from_parameters_alone(x.grad_fn)


def is_parameter(x: Tensor) -> bool:
    """Or a view of one, whether it is trained or not."""
    return isinstance(x, torch.nn.Parameter) or isinstance(base_of(x), torch.nn.Parameter)
