"""Under `invariant()`, autograd's own nodes run on the table of kernels, unless they would round a sum over samples."""

import functools
import re
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import Node

from . import _batch, _private, _ranks
from ._distributed import all_reduce_hook
from ._location import frames
from ._mode_stacks import DISPATCH_MODES
from ._operator_router import OperatorRouter
from ._private import result_shape
from ._shared_tensors import comes_from_parameters_alone, is_in_shared_graph

_TRAIN_UNDER_ENABLE = "samebits.torch.enable() covers it"

#: PyTorch's functions that hand their gradients on as they are.
_PLAIN_FUNCTIONS = ("_DDPSinkBackward", "BackwardHookFunctionBackward", "SamebitsBackward")

#: Autograd's nodes, without "Backward" and a number, that move each gradient to one place, or share it among ties by an
#: exact count.
_EXACT_NODES = frozenset(
    """
    View UnsafeView ReshapeAlias Transpose T Permute Squeeze Unsqueeze Slice Select Split SplitWithSizes UnsafeSplit
    Unbind Cat Stack Clone Alias Flip Roll Tril Triu ConstantPadNd Diagonal Sort Zero Max Min Amax Amin Samebits
    """.split()  # noqa: SIM905
)

#: Exact as long as no operand was broadcast.
_ELEMENTWISE_NODES = frozenset(
    """
    ToCopy torch::autograd::Copy Expand Where MaskedFill Neg Abs Sign Floor Ceil Round Trunc NanToNum
    Clamp ClampMin ClampMax Hardtanh Maximum Minimum
    """.split()  # noqa: SIM905
)

#: Between the rows of graphs, which stay within their sample.
_SCATTER_NODES = frozenset(
    ("ScatterAdd", "ScatterReduce", "Scatter", "IndexAdd", "IndexReduce", "IndexPut", "IndexCopy")
)


def _crosses_samples(before: list[int], after: list[int], rows: _batch.NamedRows | None) -> bool:
    """Whether an operand of the one shape is likely to serve several samples of the other, or to mix them."""
    if rows is not None and rows.owners:
        if not before or not after:
            return True
    elif rows is not None and rows.is_split:
        return rows.axis_in(before) is None or rows.axis_in(after) is None
    spread = [1] * (len(after) - len(before)) + before
    is_broadcast = len(spread) == len(after) > 0 and all(a in (1, b) for a, b in zip(spread, after, strict=True))
    return is_broadcast and spread[0] != after[0]


@functools.cache
def _is_pointwise(kind: str) -> bool:
    packet = getattr(torch.ops.aten, re.sub("(?<=.)(?=[A-Z])", "_", kind).lower(), None)
    return packet is not None and any(torch.Tag.pointwise in getattr(packet, each).tags for each in packet.overloads())


def _guard_node(node: Node, function: str, router: OperatorRouter) -> None:
    kind = node.name().partition("Backward")[0]
    if kind in _EXACT_NODES:
        return
    after = result_shape(node) or []
    operands = [(below, result_shape(below, place) or []) for below, place in node.next_functions if below is not None]
    reshaped = [(below, before) for below, before in operands if before != after]
    if not reshaped and kind in _ELEMENTWISE_NODES:
        return
    what, rows = f"the backward pass of {function} ({node.name()})", _batch.rows()
    # A square weight may have the shape of the result by chance.
    suspects = reshaped if len(node.next_functions) == 1 or _is_pointwise(kind) else operands
    moves_rows = kind in _SCATTER_NODES and rows is not None and len(rows.owners) > 0
    crosses_samples = not moves_rows and any(_crosses_samples(before, after, rows) for _, before in reshaped)

    def before_node(_: object) -> None:
        if not is_in_shared_graph() and (
            crosses_samples or any(comes_from_parameters_alone(below) for below, _ in suspects)
        ):
            router.refuse(
                f"{what}, which would round a sum over the samples",
                "Expand the operand to the batch first, or train under samebits.torch.enable()",
            )
        # Autograd puts the thread's modes back after each node.
        DISPATCH_MODES.exchange(OperatorRouter, router)

    node.register_prehook(before_node)


def guard_new_nodes(results: Iterable[object], first_number: int, function: str, router: OperatorRouter) -> None:
    """Those that were made from `first_number` on."""
    waiting: list[Node | None] = [
        x.grad_fn for each in results if isinstance(each, Tensor) for x in _private.levels_of(each)
    ]
    seen = set()
    while waiting:
        node = waiting.pop()
        if node is None or node in seen or not node.next_functions or _private.number_of(node) < first_number:
            continue
        seen.add(node)
        _guard_node(node, function, router)
        waiting.extend(below for below, _ in node.next_functions)


def guard_custom_function(func: object, args: Iterable[object], router: OperatorRouter) -> None:
    """From inside the `forward` of a torch.autograd.Function, whose `apply` no mode sees."""
    for frame in frames():
        code = frame.f_code
        is_forward = code.co_name == "forward" and code.co_argcount > 0
        node: Any = frame.f_locals.get(code.co_varnames[0]) if is_forward else None
        if isinstance(node, _private.BackwardCFunction):
            name = type(node).__name__
            if name not in _PLAIN_FUNCTIONS and any(node.needs_input_grad) and "_is_guarded" not in vars(node):
                vars(node)["_is_guarded"] = True
                what = f"the backward pass of the custom function {name.removesuffix('Backward')}"
                node.register_prehook(lambda _, what=what: router.refuse(what, _TRAIN_UNDER_ENABLE))
            return
    # `apply` itself makes a view of an input that is returned.
    if func is not Tensor.view_as and any(isinstance(each, Tensor) and each.requires_grad for each in args):
        router.refuse("a custom torch.autograd.Function with setup_context", _TRAIN_UNDER_ENABLE)


def require_exact_all_reduce(module: Any, router: OperatorRouter) -> None:
    if not torch.is_grad_enabled():
        return
    if all_reduce_hook in _private.communication_hooks(module):
        _ranks.note_forward_pass(module)
    else:
        router.refuse(
            "DistributedDataParallel without an exact sum of the ranks' gradients",
            "Call register_comm_hook(None, samebits.torch.all_reduce_hook)",
        )
