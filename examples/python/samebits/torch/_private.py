"""All of PyTorch's private names that the package uses. A new PyTorch can break this file, and no other."""

import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch._C._distributed_c10d import GradBucket as GradBucket
from torch._prims_common import suggest_memory_format
from torch.autograd import forward_ad
from torch.autograd.function import BackwardCFunction as BackwardCFunction
from torch.autograd.graph import Node
from torch.nn.parallel import DistributedDataParallel
from torch.utils._device import DeviceContext as DeviceContext
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves as tree_leaves
from torch.utils._pytree import tree_map as tree_map
from torch.utils._pytree import tree_map_only as tree_map_only

_C: Any = torch._C

# Modes.

without_dispatch_modes = _C._DisableTorchDispatch
without_function_modes = _C.DisableTorchFunction
are_function_modes_off = _C._is_torch_function_all_disabled
are_subclasses_on = _C._is_torch_function_enabled
function_mode_count = _C._len_torch_function_stack
push_function_mode = _C._push_on_torch_function_stack
pop_function_mode = _C._pop_torch_function_stack
dispatch_mode_count = _C._len_torch_dispatch_stack
push_dispatch_mode = _C._push_on_torch_dispatch_stack
pop_dispatch_mode = functools.partial(_C._pop_torch_dispatch_stack, None)
set_grad_enabled = _C._set_grad_enabled
is_forward_grad_enabled = _C._is_fwd_grad_enabled
_is_autocast_on = _C._is_any_autocast_enabled
are_transforms_on = _C._are_functorch_transforms_active
_is_tracing = _C._is_tracing


class DispatchMode(TorchDispatchMode):
    """It is pushed directly, so it needs no `__init__`, whose state is for `with` and is slow to make."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Or entering the mode would import the compiler, which takes seconds.
        return False


@contextlib.contextmanager
def dispatch_modes(modes: Sequence[Any]) -> Iterator[list[Any]]:
    """In place of the thread's, which it gives. Unlike `without_dispatch_modes`, it lets an inner block mount one."""
    outer = [pop_dispatch_mode() for _ in range(dispatch_mode_count())][::-1]
    for each in modes:
        push_dispatch_mode(each)
    try:
        yield outer
    finally:
        for _ in modes:
            pop_dispatch_mode()
        for each in outer:
            push_dispatch_mode(each)


def are_calls_rewritten(own_modes: int) -> bool:
    """Whether autocast, a transform, a tracer or a dispatch mode other than samebits's own has a say in each call."""
    return (
        dispatch_mode_count() != own_modes
        or _is_autocast_on()
        or are_transforms_on()
        or forward_ad._current_level >= 0
        or _is_tracing()
    )


def is_call_usual() -> bool:
    """Under samebits's own modes: not `are_calls_rewritten`, and outside DistributedDataParallel, hooks on saved
    tensors and custom functions. It is written out because a small model would notice each further frame."""
    return (
        dispatch_mode_count() == 1
        and not (_is_autocast_on() or are_transforms_on() or _is_tracing() or _hooks_on_saved_tensors(True))
        and forward_ad._current_level < 0
        and DistributedDataParallel._active_ddp_module is None
        and (is_forward_grad_enabled() or torch.is_inference_mode_enabled())
    )


def is_transformed(x: Tensor) -> bool:
    """Such as a batch of gradients."""
    return bool(are_transforms_on() or forward_ad._current_level >= 0 or _C._functorch.is_legacy_batchedtensor(x))


def has_own_dispatch(x: Tensor) -> bool:
    return bool(_C._dispatch_keys(x).has(DispatchKey.Python))


def has_own_functions(kind: type[Tensor]) -> bool:
    return kind is not Tensor and kind.__torch_function__ is not _C._disabled_torch_function_impl


def python_body(function: Any) -> Callable[..., Any] | None:
    """A function of torch.nn.functional, without its first step of handing the call to the modes."""
    if redispatch := getattr(torch.overrides, "redispatch_function", None):
        return lambda *args, **options: redispatch(function, (), args, options)
    # Before PyTorch 2.13 it takes a copy, whose tests for a mode say no.
    tests = {name: lambda *_: False for name in function.__globals__ if name.startswith("has_torch_function")}
    if not tests:
        return None
    body = types.FunctionType(
        function.__code__, function.__globals__ | tests, None, function.__defaults__, function.__closure__
    )
    body.__kwdefaults__ = function.__kwdefaults__
    return body


# Tensors.

broadcast_shapes = _C._infer_size
any_requires_grad = _C._any_requires_grad
share_storage = _C._is_alias_of


def levels_of(x: Tensor) -> Iterator[Tensor]:
    """The tensor, and each that a transform has wrapped in it. Autograd records at every level."""
    yield x
    while _C._functorch.is_functorch_wrapped_tensor(x):
        x = _C._functorch.get_unwrapped(x)
        yield x


def base_of(view: Tensor) -> Tensor | None:
    return view._base


def version_of(x: Tensor) -> int:
    return x._version


@functools.lru_cache(maxsize=1024)
def memory_format_of(shape: Sequence[int], strides: Sequence[int]) -> torch.memory_format:
    return suggest_memory_format(torch.empty_strided(shape, strides, device="meta"))


# Autograd.

next_node_number = _C._autograd._get_sequence_nr
backward_pass_id = _C._current_graph_task_id
keeps_graph = _C._autograd._get_current_graph_task_keep_graph
running_node = _C._current_autograd_node
will_run = _C._will_engine_execute_node
_hooks_on_saved_tensors = _C._autograd._top_saved_tensors_default_hooks
saved_tensor_hooks = functools.partial(_hooks_on_saved_tensors, True)


def is_in_backward_pass() -> bool:
    return bool(backward_pass_id() != -1)


def hook_count(x: Tensor) -> int:
    return len(x._backward_hooks or ())


def number_of(node: Node) -> int:
    return node._sequence_nr()


def result_shape(node: Any, place: int = 0) -> list[int] | None:
    """None for a nested tensor."""
    described = node._input_metadata[place]
    return None if described.is_nested_tensor else list(described.shape)


def zero_gradients(node: Any) -> list[Tensor]:
    """One for each of the node's results."""
    return [torch.zeros((), dtype=each.dtype, device="cpu").expand(each.shape) for each in node._input_metadata]


def result_shapes(node: Any) -> list[list[int]]:
    return [list(each.shape) for each in node._input_metadata if not each.is_nested_tensor]


# Ranks.


def running_ddp_module() -> DistributedDataParallel | None:
    return DistributedDataParallel._active_ddp_module


def communication_hooks(module: DistributedDataParallel) -> list[object]:
    return [hook for hook, _ in module._comm_hooks]


def store_of_ranks() -> Any:
    return torch.distributed.distributed_c10d._get_default_store()


# Operators.

Operator: TypeAlias = Any
OPERATOR_TYPES = (torch._ops.OpOverload, torch._ops.OpOverloadPacket)
operator_names: Callable[[], list[str]] = _C._dispatch_get_all_op_names
has_kernel: Callable[[str, str], bool] = _C._dispatch_has_kernel_for_dispatch_key

#: Beneath autograd, autocast, the transforms, the modes and the subclasses, and above every device and layout. Almost
#: no operator has a kernel there, so PyTorch's own stay where they are.
LOWEST_SHARED_KEY = "BackendSelect"
_SHARED_KEY = DispatchKey.BackendSelect
_EXPLICIT_KEYS = ("CompositeExplicitAutogradNonFunctional", "CompositeExplicitAutograd")


def operator_named(name: str) -> Operator:
    """As in "aten::add.Tensor"."""
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace), packet), overload or "default")


def arguments_of(operator: Operator) -> list[Any]:
    """Each has `name`, `type`, `is_out`, `kwarg_only` and `default_value`."""
    return list(operator._schema.arguments)


def writes_inputs(operator: Operator) -> bool:
    return bool(operator._schema.is_mutable)


def is_composite(name: str) -> bool:
    """Whether PyTorch takes the operator apart above autograd."""
    return has_kernel(name, "CompositeImplicitAutograd") and not any(
        has_kernel(name, key) for key in ("CPU", *_EXPLICIT_KEYS)
    )


def sequence_of(operator: Operator) -> Callable[..., Any] | None:
    """PyTorch's kernel for all devices, which calls other operators. None if it has none."""
    for key in (*_EXPLICIT_KEYS, "CompositeImplicitAutograd"):
        if has_kernel(operator.name(), key):
            return functools.partial(operator._op_dk, getattr(DispatchKey, key))
    return None


def composite_of(operator: Operator) -> Callable[..., Any]:
    return functools.partial(operator._op_dk, DispatchKey.CompositeImplicitAutograd)


def call_beneath(keys: Any, operator: Operator, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """For a kernel at LOWEST_SHARED_KEY."""
    return operator.redispatch(keys.remove(_SHARED_KEY), *args, **options)


def register(library: Any, overload: str, kernel: Callable[..., Any], key: str) -> None:
    """The kernel's first argument is the set of keys. `Library.impl` would inspect the stack, which takes longer."""
    library.m.impl(overload, key, kernel, True)


def unregister(library: torch.library.Library) -> None:
    library._destroy()


def is_compiler_imported() -> bool:
    return "torch._dynamo" in sys.modules


@contextlib.contextmanager
def without_script_fusion() -> Iterator[None]:
    """TorchScript may compile a run of elementwise operators to a kernel of its own."""
    on_cpu, on_gpu = _C._jit_can_fuse_on_cpu(), _C._jit_can_fuse_on_gpu()
    _C._jit_override_can_fuse_on_cpu(False)
    _C._jit_override_can_fuse_on_gpu(False)
    try:
        yield
    finally:
        _C._jit_override_can_fuse_on_cpu(on_cpu)
        _C._jit_override_can_fuse_on_gpu(on_gpu)
