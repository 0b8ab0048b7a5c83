"""`invariant()`: a function mode redirects whole operations, and a dispatch mode beneath it judges the rest."""

import functools
import types
import warnings
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode, redispatch_function
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves

from . import _allowed, _attention, _einsum, _gru, _guards, _losses  # noqa: F401  (they fill HANDLERS)
from ._errors import UnsupportedError, UnsupportedWarning
from ._handlers import HANDLERS, Handler, is_integral, is_tracked
from ._kernels import FLOATS, apply

_ALIASES = {"axis": "dim", "keepdims": "keepdim", "self": "input"}
_OPERATORS = {
    "__add__": "add",
    "__sub__": "sub",
    "__mul__": "mul",
    "__truediv__": "div",
    "__div__": "div",
    "__pow__": "pow",
    "__matmul__": "matmul",
    "__iadd__": "add_",
    "__isub__": "sub_",
    "__imul__": "mul_",
    "__idiv__": "div_",
    "__itruediv__": "div_",
    "__ipow__": "pow_",
}


def _in_place(handler: Handler) -> Handler:
    def run(input: Tensor, *args: Any, **options: Any) -> Any:
        # The backward pass may need the old values.
        old = input.clone() if is_tracked(input, *args, *options.values()) else input
        out = handler(old, *(old if each is input else each for each in args), **options)
        if out is NotImplemented or out is old:
            return out if out is NotImplemented else input
        if out.shape != input.shape or (is_integral(input) and not is_integral(out)):
            raise ValueError(
                f"{out.dtype} {tuple(out.shape)} does not fit in place of {input.dtype} {tuple(input.shape)}"
            )
        return input.copy_(out)

    return run


@functools.cache
def _handler_named(name: str) -> Handler | None:
    name = _OPERATORS.get(name, name)
    if name not in HANDLERS and name.endswith("_") and name[:-1] in HANDLERS:
        return _in_place(HANDLERS[name[:-1]])
    return HANDLERS.get(name)


def _call(handler: Handler, args: Any, options: dict[str, Any]) -> Any:
    options = {_ALIASES.get(name, name): value for name, value in options.items()}
    out = options.pop("out", None)
    result = handler(*args, **options)
    return result if out is None or result is NotImplemented else out.resize_(result.shape).copy_(result)


class _Net(TorchDispatchMode):
    """Sees the ATen operators of whatever the function mode does not know or does not see."""

    def __init__(self, refuse: _guards.Refuse) -> None:
        super().__init__()
        self.refuse = refuse
        self.inside: str | None = None

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Or entering the mode would import the compiler, which takes seconds.
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with torch._C.DisableTorchFunction():
            return self._run(func, args, kwargs or {})

    def _run(self, func: Any, args: Any, options: dict[str, Any]) -> Any:
        name = func.overloadpacket.__name__
        inexact = [x for x in tree_leaves((args, options)) if isinstance(x, Tensor) and not is_integral(x)]
        if self.inside is None and is_tracked(*inexact):
            self.refuse(f"{func} with gradients, from native code")
        if _allowed.is_exact(func, name.removesuffix("_"), args, options):
            out = func(*args, **options)
            if name.removesuffix("_") in _allowed.SELECTIONS and isinstance(out, Tensor) and out.dtype in FLOATS:
                out.copy_(apply("add", out, 0.0))
            return out
        what = str(func) if self.inside in (None, name) else f"{self.inside} ({func})"
        handler = _handler_named(name) if func.namespace == "aten" else None
        try:
            with torch.no_grad():
                out = NotImplemented if handler is None else _call(handler, args, options)
        except UnsupportedError as error:
            self.refuse(str(error))
            return func(*args, **options)
        if out is not NotImplemented:
            return out
        if inexact:
            self.refuse(what if inexact[0].dtype in FLOATS else f"{what} on {inexact[0].dtype}")
        out = func(*args, **options)
        if not inexact and any(isinstance(x, Tensor) and not is_integral(x) for x in tree_leaves(out)):
            self.refuse(what)
        return out


class invariant(TorchFunctionMode):  # noqa: N801
    """Inside `with invariant():`, PyTorch's operations give the same bits for any batch, CPU and number of threads.

    An operation whose bits cannot be promised raises UnsupportedError, and so does such a backward pass, wherever it is
    started. With `strict=False` it runs on PyTorch's kernel, with a warning, and is listed in `unsupported`.

    Like every mode of PyTorch's, it holds for the thread that enters it. Each other thread needs its own.
    """

    def __init__(self, *, strict: bool = True) -> None:
        self.strict = strict
        self.unsupported: list[str] = []
        self._net = _Net(self._refuse)
        self._outer: list[invariant | None] = []

    def __enter__(self) -> Self:
        # An inner block takes the place of an outer one, which would see its handlers' own operations.
        depth = torch._C._len_torch_function_stack()
        outer = torch._C._get_function_stack_at(depth - 1) if depth > 0 else None
        self._outer.append(outer if isinstance(outer, invariant) else None)
        if isinstance(outer, invariant):
            outer._pop()
        self._push()
        return self

    def __exit__(self, *_: object) -> None:
        self._pop()
        if outer := self._outer.pop():
            outer._push()

    def _push(self) -> None:
        torch._C._push_on_torch_function_stack(self)
        torch._C._push_on_torch_dispatch_stack(self._net)

    def _pop(self) -> None:
        torch._C._pop_torch_dispatch_stack(None)
        torch._C._pop_torch_function_stack()

    def _refuse(self, what: str) -> None:
        if self.strict:
            raise UnsupportedError(f"samebits does not cover {what}") from None
        if what not in self.unsupported:
            self.unsupported.append(what)
            warnings.warn(f"samebits does not cover {what}, so its bits may vary", UnsupportedWarning, stacklevel=2)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        route = _ROUTES.get(func) or _ROUTES.setdefault(func, _route_of(func))
        if route is _query:
            return func(*args, **kwargs) if kwargs else func(*args)
        if not torch._C._is_fwd_grad_enabled() and not torch.is_inference_mode_enabled():
            _guards.guard_custom_function(args, self._refuse)
        return route(self, func, args, kwargs or {})

    def _move(self, func: Any, args: Any, options: Any) -> Any:
        with torch._C._DisableTorchDispatch():
            return func(*args, **options)

    def _leave(self, func: Any, args: Any, options: Any) -> Any:
        with _disable_current_modes():
            return func(*args, **options)

    def _descend(self, func: Any, args: Any, options: Any) -> Any:
        torch._C._push_on_torch_function_stack(self)
        try:
            return redispatch_function(func, (), args, options)
        finally:
            torch._C._pop_torch_function_stack()

    def _supply(self, func: Any, args: Any, options: Any, handler: Handler) -> Any:
        _guards.require_exact_all_reduce(self._refuse)
        try:
            with torch._C._DisableTorchDispatch():
                out = _call(handler, args, options) if options else handler(*args)
        except UnsupportedError as error:
            self._refuse(str(error))
            with torch._C._DisableTorchDispatch():
                return self._judge(func, args, options)
        return self._judge(func, args, options) if out is NotImplemented else out

    def _judge(self, func: Any, args: Any, options: Any) -> Any:
        name = getattr(func, "__name__", str(func))
        first_node = torch._C._autograd._get_sequence_nr()
        outer, self._net.inside = self._net.inside, name
        try:
            out = func(*args, **options)
        finally:
            self._net.inside = outer
        if torch._C._autograd._get_sequence_nr() != first_node:
            _guards.guard_new_nodes(tree_leaves((out, args[:1])), first_node, name, self._refuse)
        return out


_Route = Callable[[invariant, Any, Any, Any], Any]
_ROUTES: dict[Any, _Route] = {}


def _query(mode: invariant, func: Any, args: Any, options: Any) -> Any:
    return func(*args, **options)


def _route_of(func: Any) -> _Route:
    name = getattr(func, "__name__", "")
    module = getattr(func, "__module__", None) or "torch"
    if isinstance(func, torch._ops.OpOverload | torch._ops.OpOverloadPacket) or module.partition(".")[0] != "torch":
        return invariant._judge
    if isinstance(func, types.FunctionType) and module in ("torch.nn.functional", "torch.nn.init"):
        return invariant._descend
    if name in _allowed.QUERIES:
        # Some properties are views.
        is_view = getattr(getattr(func, "__self__", None), "__name__", "") in ("T", "mT", "H", "mH", "data", "real")
        return invariant._move if is_view else _query
    if name in _allowed.MOVES:
        return invariant._move
    if name in _allowed.OUTSIDE:
        return invariant._leave
    handler = _handler_named(name)
    if handler is None:
        return invariant._judge
    return lambda mode, func, args, options: mode._supply(func, args, options, handler)
