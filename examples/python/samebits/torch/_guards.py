"""Keeping PyTorch's own backward passes, and DistributedDataParallel's average, from running unnoticed."""

import sys
from collections.abc import Callable, Iterable
from types import FrameType

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.autograd.graph import Node
from torch.nn.parallel import DistributedDataParallel

from ._allowed import is_exact_backwards
from ._distributed import all_reduce_hook

Refuse = Callable[[str], None]

#: Those of checkpointing would compute the forward pass again outside the block.
saved_tensor_hooks = torch._C._autograd._top_saved_tensors_default_hooks

#: PyTorch's functions that hand their gradients on as they are.
_PLAIN_FUNCTIONS = ("_DDPSinkBackward", "BackwardHookFunctionBackward", "SamebitsBackward")


def _guard(node: Node, what: str, refuse: Refuse) -> None:
    node.register_prehook(lambda _: refuse(f"the backward pass of {what}"))


def guard_new_nodes(results: Iterable[object], first_number: int, name: str, refuse: Refuse) -> None:
    """Those that were made from `first_number` on, and are not exact, will call `refuse` before they run."""
    waiting: list[Node | None] = [each.grad_fn for each in results if isinstance(each, Tensor)]
    seen = set()
    while waiting:
        node = waiting.pop()
        if node is None or node in seen or not node.next_functions or node._sequence_nr() < first_number:
            continue
        seen.add(node)
        if not is_exact_backwards(node):
            _guard(node, f"{name} ({node.name()}), with these shapes", refuse)
        waiting.extend(below for below, _ in node.next_functions)


def guard_custom_function(func: object, args: Iterable[object], refuse: Refuse) -> None:
    """From inside the `forward` of a torch.autograd.Function, whose `apply` no mode sees."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        code = frame.f_code
        node = frame.f_locals.get(code.co_varnames[0]) if code.co_name == "forward" and code.co_argcount > 0 else None
        if isinstance(node, BackwardCFunction):
            if (
                type(node).__name__ not in _PLAIN_FUNCTIONS
                and any(node.needs_input_grad)
                and "_is_guarded" not in vars(node)
            ):
                vars(node)["_is_guarded"] = True
                _guard(node, f"the custom function {type(node).__name__.removesuffix('Backward')}", refuse)  # type: ignore[arg-type]
            return
        frame = frame.f_back
    # `apply` itself makes a view of an input that is returned.
    if func is not Tensor.view_as and any(isinstance(each, Tensor) and each.requires_grad for each in args):
        refuse("a custom torch.autograd.Function with setup_context")


def require_exact_all_reduce(refuse: Refuse) -> None:
    module = DistributedDataParallel._active_ddp_module
    if (
        module is not None
        and torch.is_grad_enabled()
        and not any(hook is all_reduce_hook for hook, _ in module._comm_hooks)
    ):
        refuse("DistributedDataParallel without register_comm_hook(None, samebits.torch.all_reduce_hook)")
