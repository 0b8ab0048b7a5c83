"""`enable()`: the table of kernels, mounted beneath autograd for the whole process."""

import contextlib
import functools
import numbers
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from . import _composites, _private
from ._patches import make_resizing_alike
from ._policy import Method, Policy, process
from ._private import LOWEST_SHARED_KEY, Operator, call_beneath, without_function_modes
from ._table.route import Kind, Route, route_of

#: Native code beside ATen that computes. Whatever `torch.ops.load_library` loads later joins them.
_FOREIGN_NAMESPACES = {
    *("mkldnn", "mkldnn_prepacked", "mkl", "onednn", "prepacked", "quantized", "_quantized", "sparse", "_native"),
    *("torchvision", "torchaudio", "torch_scatter", "torch_sparse", "torch_cluster", "torch_spline_conv", "pyg"),
}

_lock = threading.RLock()
_undo = contextlib.ExitStack()


def _mounted_kernel(route: Route) -> Callable[..., Any]:
    def run(keys: Any, *args: Any, **options: Any) -> Any:
        with without_function_modes():
            return route.run(functools.partial(call_beneath, keys), None, args, options)

    return run


def _mounted_sequence(route: Route, sequence: Callable[..., Any]) -> Callable[..., Any]:
    """For an operator that PyTorch composes from others on the CPU, but fuses on a GPU, as it does `_foreach_add`."""

    def run(_keys: Any, *args: Any, **options: Any) -> Any:
        with without_function_modes():
            return sequence(*route.with_tensors(args), **options)

    return run


def _mounted_layer(name: str, operator: Operator, is_above_autograd: bool) -> Callable[..., Any]:
    layer, composite = _composites.whole_layer(name), _private.composite_of(operator)

    def run(keys: Any, *args: Any, **options: Any) -> Any:
        with without_function_modes():
            out = layer(*args, **options)
            if out is not NotImplemented:
                return out
            return composite(*args, **options) if is_above_autograd else call_beneath(keys, operator, args, options)

    return run


class _Mount:
    def __init__(self) -> None:
        self._libraries: dict[str, torch.library.Library] = {}
        self._seen: set[str] = set()

    def _register(self, name: str, run: Callable[..., Any], key: str) -> None:
        namespace, _, overload = name.partition("::")
        if namespace not in self._libraries:
            self._libraries[namespace] = torch.library.Library(namespace, "IMPL")
        _private.register(self._libraries[namespace], overload, run, key)

    def add_new_operators(self, namespaces: set[str] | None) -> None:
        """Of those namespaces, or of any."""
        names = [name for name in _private.operator_names() if name not in self._seen]
        self._seen.update(names)
        for name in names:
            if namespaces is not None and name.partition("::")[0] not in namespaces:
                continue
            if _private.has_kernel(name, LOWEST_SHARED_KEY):
                self._add_factory(name)
            elif (short := name.removeprefix("aten::")) in _composites.LAYERS:
                operator = _private.operator_named(name)
                for key in ("AutogradCPU", "AutogradCUDA"):
                    self._register(name, _mounted_layer(short, operator, True), key)
                self._register(name, _mounted_layer(short, operator, False), LOWEST_SHARED_KEY)
            elif (route := route_of(_private.operator_named(name))).kind in (Kind.KERNEL, Kind.UNCOVERED):
                self._register(name, _mounted_kernel(route), LOWEST_SHARED_KEY)
            elif (
                route.kind is Kind.SEQUENCE
                and _private.has_kernel(name, "CUDA")
                and (sequence := _private.sequence_of(route.operator)) is not None
            ):
                self._register(name, _mounted_sequence(route, sequence), LOWEST_SHARED_KEY)

    def _add_factory(self, name: str) -> None:
        """It has its own kernel at the shared key. Most call other operators, but a few compute."""
        route = route_of(_private.operator_named(name))
        sequence = _private.sequence_of(route.operator)
        if route.kind is Kind.UNCOVERED and sequence is not None and not _private.has_kernel(name, "CPU"):

            def run(_keys: Any, *args: Any, **options: Any) -> Any:
                return route.run(lambda _, args, options: sequence(*args, **options), None, args, options)

            for key in ("CPU", "CUDA"):
                self._register(name, run, key)

    def remove(self) -> None:
        for library in self._libraries.values():
            _private.unregister(library)


@contextlib.contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


@contextlib.contextmanager
def _kernels_mounted() -> Iterator[None]:
    mount, load_library = _Mount(), torch.ops.load_library

    def load_and_mount(path: str) -> None:
        mount.add_new_operators(_FOREIGN_NAMESPACES)
        load_library(path)
        mount.add_new_operators(None)

    try:
        mount.add_new_operators({"aten", *_FOREIGN_NAMESPACES})
        with _replaced(torch.ops, "load_library", load_and_mount):
            yield
    finally:
        mount.remove()


def _one_division(usual: Callable[..., Any]) -> Callable[..., Any]:
    """PyTorch takes `2 / x` for `x.reciprocal() * 2`, which rounds twice."""

    @functools.wraps(usual)
    def divide(x: Tensor, other: Any) -> Any:
        if not isinstance(other, Tensor | numbers.Real) or _private.are_function_modes_off():
            return usual(x, other)
        return torch.div(other if isinstance(other, Tensor) else float(other), x)

    return divide


@contextlib.contextmanager
def _without_compiler() -> Iterator[None]:
    """`torch.compile` would write kernels of its own, so it leaves each function as it is."""
    with contextlib.ExitStack() as undo:
        if _private.is_compiler_imported():
            undo.enter_context(torch.compiler.set_stance("force_eager"))
        if "TORCHDYNAMO_DISABLE" in os.environ:
            undo.callback(os.environ.__setitem__, "TORCHDYNAMO_DISABLE", os.environ["TORCHDYNAMO_DISABLE"])
        else:
            undo.callback(os.environ.pop, "TORCHDYNAMO_DISABLE", None)
        os.environ["TORCHDYNAMO_DISABLE"] = "1"
        undo.enter_context(_private.without_script_fusion())
        yield


def enable(*, strict: bool = True, method: Method = "default") -> list[str]:
    """From now on PyTorch computes on samebits's kernels: on every thread, forwards and backwards.

    A forward pass has the bits of `invariant()`. Training is the same on every CPU and thread count, for one batch
    size, rank count and PyTorch version. `strict` and `method` are as for `invariant()`, and a further call changes
    them. The list that it returns fills with what ran uncovered. Call it while no other thread is inside PyTorch.
    """
    policy = Policy(strict, method)
    with _lock:
        policy.reporter = process.policy.reporter
        if not process.is_enabled:
            make_resizing_alike()
            with contextlib.ExitStack() as undo:
                undo.enter_context(_kernels_mounted())
                undo.enter_context(_without_compiler())
                for name in ("__rdiv__", "__rtruediv__"):
                    undo.enter_context(_replaced(Tensor, name, _one_division(getattr(Tensor, name))))
                # That path is one native kernel for a whole transformer layer.
                undo.callback(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled())
                torch.backends.mha.set_fastpath_enabled(False)
                _undo.push(undo.pop_all())
        process.policy, process.is_enabled = policy, True
    return policy.unsupported


def disable() -> None:
    """Gives PyTorch its own kernels back."""
    with _lock:
        _undo.close()
        process.policy, process.is_enabled = Policy(), False
