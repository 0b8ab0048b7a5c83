"""Whether a tensor belongs to the samples, or is computed from parameters alone and so shared by them all."""

import enum
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor

from ._policy import current
from ._private import base_of, result_shape, result_shapes, running_node, without_function_modes

_MARK = "samebits shared"
_LOSS = "samebits loss"


class SamplesEnter(enum.Enum):
    """How an operation may bring the samples in."""

    #: By any input that has no gradient, which is taken for data.
    BY_DATA = enum.auto()
    #: By an input that is larger than those with gradients. One of their size is a mask, say.
    BY_BROADCASTING = enum.auto()
    #: It makes a row for each sample, by expanding or by indexing.
    BY_SPREADING = enum.auto()


def _brings_samples(node: Any) -> bool:
    _, _, inputs, samples_enter, _, rows, _ = node.kept
    tensors = [x for x in inputs or () if isinstance(x, Tensor)]
    if samples_enter is SamplesEnter.BY_BROADCASTING:
        # A batch of one sample may have a parameter's shape.
        is_alone = rows is not None and len(rows.ids) == 1
        if is_alone and any(
            not x.requires_grad and not is_parameter(x) and rows.axis_in(x.shape) is not None for x in tensors
        ):
            return True
        return not any(x.requires_grad and list(x.shape) == result_shape(node) for x in tensors)
    return samples_enter is SamplesEnter.BY_SPREADING or not all(
        x.requires_grad or isinstance(x, torch.nn.Parameter) for x in tensors
    )


def _is_lookup(node: Any) -> bool:
    return hasattr(node, "kept") and node.kept[3] is SamplesEnter.BY_SPREADING


def comes_from_parameters_alone(last_node: Any, with_lookups: bool = False) -> bool:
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
        if hasattr(node, "kept") and _brings_samples(node) and not (with_lookups and _is_lookup(node)):
            return False
        waiting.extend(below for below, _ in node.next_functions)
    return True


def is_shared(x: Tensor) -> bool:
    """And computed."""
    return x.grad_fn is not None and comes_from_parameters_alone(x.grad_fn)


def is_parameter(x: Tensor) -> bool:
    """Or a view of one, whether it is trained or not."""
    return isinstance(x, torch.nn.Parameter) or isinstance(base_of(x), torch.nn.Parameter)


def is_of_weights(x: Tensor) -> bool:
    return is_parameter(x) or is_shared(x)


def as_mean_loss(x: Any) -> Any:
    """Marks a micro-batch's part of a mean over the global batch."""
    with without_function_modes():
        if current.block is not None and current.rows is not None and x.grad_fn is not None:
            x.grad_fn.metadata[_LOSS] = True
    return x


def is_mean_loss(x: Tensor) -> bool:
    """Or a number or a vector that is computed from one."""
    waiting, seen = [x.grad_fn], set()
    while waiting:
        node: Any = waiting.pop()
        if node is None or node in seen or any(len(shape) > 1 for shape in result_shapes(node)):
            continue
        if _LOSS in node.metadata:
            return True
        seen.add(node)
        waiting.extend(below for below, _ in node.next_functions)
    return False


def has_no_rows(x: Tensor, samples: int) -> bool:
    """Whether no computed tensor behind it could have as many rows for each sample."""
    if samples < 2 or x.grad_fn is None or any(size % samples == 0 for size in x.shape[:-1]):
        return False
    nodes = (node for node in nodes_behind(x.grad_fn) if hasattr(node, "kept"))
    return not any(
        size % samples == 0 for node in nodes for shape in result_shapes(node) for size in shape[:-1] or shape
    )


def nodes_behind(last_node: Any) -> list[Any]:
    """With that node, in an order that only the graph decides."""
    waiting = [last_node]
    seen: dict[Any, None] = {}
    while waiting:
        node = waiting.pop()
        if node is not None and node not in seen:
            seen[node] = None
            waiting.extend(below for below, _ in node.next_functions)
    return list(seen)


def leaves_among(nodes: Iterable[Any]) -> list[Tensor]:
    return [node.variable for node in nodes if hasattr(node, "variable")]


def structure_of(nodes: Sequence[Any]) -> Hashable:
    """The same for two forward passes that compute a tensor in the same way, whatever its size.

    It leaves out autograd's own nodes, since the kind of a view follows the sizes.
    """
    return tuple(
        id(node.variable) if hasattr(node, "variable") else getattr(node.kept[0], "__qualname__", None)
        for node in nodes
        if hasattr(node, "variable") or hasattr(node, "kept")
    )


def has_lookup(x: Tensor) -> bool:
    """Whether rows of a table are behind it, whose number may follow the padding."""
    return comes_from_parameters_alone(x.grad_fn, with_lookups=True) and any(map(_is_lookup, nodes_behind(x.grad_fn)))


def may_mix_samples(x: Tensor, axis: int, count: int) -> bool:
    """Whether data is behind it, and a tensor that has the batch's size."""
    return not comes_from_parameters_alone(x.grad_fn, with_lookups=True) and any(
        shape[axis : axis + 1] == [count]
        for node in nodes_behind(x.grad_fn)
        if hasattr(node, "kept")
        for shape in result_shapes(node)
    )


def mark_as_shared(nodes: Iterable[Any]) -> None:
    """They compute a tensor that all samples share, so none of their sums is over the samples."""
    for node in nodes:
        if node.next_functions:
            node.metadata[_MARK] = True


def is_in_shared_graph() -> bool:
    """Of the node that autograd is running."""
    return current.is_in_shared_pass or ((node := running_node()) is not None and _MARK in node.metadata)
