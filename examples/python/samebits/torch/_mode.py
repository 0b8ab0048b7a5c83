"""`invariant()`: a function mode that gives whole operations to the layers. `_operator_router` sees the rest."""

import functools
import sys
import types
from collections.abc import Callable
from typing import Any, Self

import torch
from torch.overrides import TorchFunctionMode

from .. import _core
from . import _guards, _private, _shortcuts, _sixteen_bits
from ._broadcast_operands import BROADCASTING, with_shared_operands_expanded
from ._channel_norms import functional_batch_norm
from ._composites import linear_by_addmm
from ._dtypes import SIXTEEN_BITS, MixedDtypesError
from ._errors import UnsupportedError
from ._handler_lookup import call, handler_named
from ._handlers import Handler
from ._mode_stacks import DISPATCH_MODES, FUNCTION_MODES
from ._operator_router import OperatorRouter
from ._patches import CAUSAL_BIAS_MODULE, let_causal_masks_be_made, make_resizing_alike
from ._plain_tensors import PLAIN_TYPES, are_ordinary, have_no_own_dispatch
from ._policy import Method, Policy, current
from ._private import (
    are_calls_rewritten,
    dispatch_mode_count,
    function_mode_count,
    is_forward_grad_enabled,
    pop_dispatch_mode,
    pop_function_mode,
    push_dispatch_mode,
    push_function_mode,
    without_dispatch_modes,
)
from ._reduced_losses import LOSSES, UncountableError, reduced_loss


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Functions that reach no kernel.
_QUERY_NAMES = _names("""
    __get__ __set__ __len__ __hash__ size dim ndimension numel nelement stride storage_offset element_size data_ptr
    is_contiguous is_floating_point is_complex is_inference is_neg get_device untyped_storage requires_grad_ retain_grad
    register_hook register_post_accumulate_grad_hook result_type _set_grad_enabled _has_compatible_shallow_copy_type
""")

#: Functions that move each value to one place, forwards and backwards.
_MOVES = _names("""
    view reshape view_as reshape_as flatten unflatten transpose swapaxes t permute movedim squeeze unsqueeze narrow
    select chunk split split_with_sizes unbind contiguous clone detach item tolist numpy __array__ __dlpack__
    __bool__ __int__ __float__ __index__ zeros ones empty zeros_like ones_like empty_like new_zeros new_ones new_empty
    _pack_padded_sequence _pad_packed_sequence pad_sequence
""")

_VIEW_PROPERTIES = _names("T mT H mH data real")

#: Functions that are no part of a model's arithmetic.
_NOT_ARITHMETIC = _names("backward grad __repr__ __format__ __deepcopy__ __reduce_ex__ __setstate__ share_memory_")


class invariant(TorchFunctionMode):  # noqa: N801
    """Inside `with invariant():`, PyTorch's operations give the same bits for any batch, CPU and number of threads.

    An operation whose bits cannot be promised raises UnsupportedError, and so does such a backward pass, wherever it is
    started. With `strict=False` it runs on PyTorch's kernel, with a warning, and is listed in `unsupported`. With
    `method="exact"`, sums and products are rounded once, so zeros anywhere among their terms change no bit.

    Like every mode of PyTorch's, it holds for the thread that enters it. Each other thread needs its own.
    """

    #: What an open block has taken the place of: a function mode, a dispatch mode, and a policy.
    _outer: tuple[Any, Any, Policy | None] | None = None

    def __init__(self, *, strict: bool = True, method: Method = "default") -> None:
        self._router = OperatorRouter(strict, method)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Release 0.2 kept the router under another name.
        vars(self).update(("_router" if name == "_net" else name, value) for name, value in state.items())

    @property
    def unsupported(self) -> list[str]:
        return self._router.unsupported

    def __enter__(self) -> Self:
        router, block = self._router, current.block
        if block is router:
            raise RuntimeError("this block is open already: call invariant() again for an inner one")
        make_resizing_alike()
        if CAUSAL_BIAS_MODULE in sys.modules:
            let_causal_masks_be_made()
        if function_mode_count() or dispatch_mode_count():
            # An inner block takes the place of an outer one, which would see its layers' own operations.
            self._outer = (
                FUNCTION_MODES.exchange(invariant, self),
                DISPATCH_MODES.exchange(OperatorRouter, router),
                block,
            )
        else:
            push_function_mode(self)
            push_dispatch_mode(router)
            if block is not None:
                self._outer = None, None, block
        current.block = router
        return self

    def __exit__(self, *_: object) -> None:
        if self._outer is None and function_mode_count() == dispatch_mode_count() == 1:
            pop_dispatch_mode()
            pop_function_mode()
            current.block = None
            return
        (mode, router, current.block), self._outer = self._outer or (None, None, None), None
        DISPATCH_MODES.exchange(OperatorRouter, router)
        FUNCTION_MODES.exchange(invariant, mode)

    def _redirect(self, func: Any, kinds: Any, args: Any = (), kwargs: Any = None) -> Any:
        route = _ROUTES.get(func) or _choose_route(func)
        if route is _QUERY:
            return func(*args, **kwargs) if kwargs else func(*args)
        if kinds and _private.are_subclasses_on() and any(map(_private.has_own_functions, kinds)):
            # The subclass has its say first, and its calls come back here.
            return NotImplemented
        if not is_forward_grad_enabled() and not torch.is_inference_mode_enabled():
            _guards.guard_custom_function(func, args, self._router)
        if current.block is self._router:
            return route(self, func, args, kwargs or {})
        # PyTorch has carried the mode to another thread, or into a backward pass.
        outer, current.block = current.block, self._router
        try:
            return route(self, func, args, kwargs or {})
        finally:
            current.block = outer

    def _run_layer(self, func: Any, args: Any, options: Any, *, handler: Handler) -> Any:
        if not _is_plain(args, options):
            return self._run_in_parts(func, args, options)
        if args and getattr(args[0], "dtype", None) in SIXTEEN_BITS:
            with without_dispatch_modes():
                out = _sixteen_bits.run(handler, args, options)
            return self._run_in_parts(func, args, options) if out is NotImplemented else out
        if (module := _private.running_ddp_module()) is not None:
            _guards.require_exact_all_reduce(module, self._router)
        if _private.saved_tensor_hooks() is not None and torch.is_grad_enabled():
            # Those of checkpointing would compute the forward pass again outside the block.
            self._router.refuse("checkpointing, or other hooks on saved tensors", "samebits.torch.enable() covers it")
            with without_dispatch_modes():
                return func(*args, **options)
        try:
            with without_dispatch_modes():
                out = call(handler, args, options) if options else handler(*args)
        except (RuntimeError, TypeError, ValueError, IndexError) as error:
            return self._run_after_failure(error, func, args, options)
        return self._run_in_parts(func, args, options) if out is NotImplemented else out

    def _run_after_failure(self, error: Exception, func: Any, args: Any, options: Any) -> Any:
        """A layer knows the usual overloads and tensors. The table knows them all, or refuses them."""
        if isinstance(error, MixedDtypesError):
            raise error
        if not are_ordinary(args, options):
            return self._run_in_parts(func, args, options)
        if isinstance(error, UnsupportedError):
            if any(getattr(each, "dtype", each) in SIXTEEN_BITS for each in (*args, *options.values())):
                return self._run_in_parts(func, args, options)
            self._router.refuse(str(error))
            return self._run_with_checks(func, args, options)
        if isinstance(error, RuntimeError):
            raise error
        try:
            return self._run_in_parts(func, args, options)
        except UnsupportedError:
            raise
        except (RuntimeError, TypeError, ValueError, IndexError):
            raise error from None

    def _run_in_parts(self, func: Any, args: Any, options: Any) -> Any:
        out = NotImplemented
        name = getattr(func, "__name__", "")
        if name == "linear":
            out = self._run_python_body(func, args, options, body=_linear_in_parts)
        elif name in BROADCASTING and torch.is_grad_enabled() and _is_plain(args, options):
            args, options = with_shared_operands_expanded(args, options)
        elif name in LOSSES:
            try:
                out = self._run_python_body(func, args, options, body=functools.partial(reduced_loss, name, func))
            except UncountableError as error:
                self._router.refuse(str(error), "Sum the loss, and divide it by the global count yourself")
        return self._run_with_checks(func, args, options) if out is NotImplemented else out

    def _run_without_checks(self, func: Any, args: Any, options: Any) -> Any:
        if not _is_plain(args, options):
            return self._run_with_checks(func, args, options)
        with without_dispatch_modes():
            return func(*args, **options)

    def _run_outside_modes(self, func: Any, args: Any, options: Any) -> Any:
        if _private.are_transforms_on() and func.__name__ == "grad":
            # It makes nodes for the transforms around it.
            return self._run_with_checks(func, args, options)
        router = DISPATCH_MODES.exchange(OperatorRouter, None)
        try:
            return func(*args, **options)
        finally:
            DISPATCH_MODES.exchange(OperatorRouter, router)

    def _run_python_body(self, func: Any, args: Any, options: Any, *, body: Callable[..., Any]) -> Any:
        outer = current.merges_heads
        current.merges_heads = outer or func.__name__ == "multi_head_attention_forward"
        push_function_mode(self)
        try:
            return body(*args, **options)
        finally:
            current.merges_heads = outer
            pop_function_mode()

    def _run_with_checks(self, func: Any, args: Any, options: Any) -> Any:
        name = getattr(func, "__name__", str(func))
        first_node = _private.next_node_number()
        outer, self._router.current_function = self._router.current_function, name
        try:
            out = func(*args, **options)
        finally:
            self._router.current_function = outer
        if _private.next_node_number() != first_node:
            with _private.without_function_modes():
                _guards.guard_new_nodes(_private.tree_leaves((out, args[:1])), first_node, name, self._router)
        return out


def _is_plain(args: Any, options: dict[str, Any]) -> bool:
    return (
        not are_calls_rewritten(1)
        and (PLAIN_TYPES.issuperset(map(type, args)) or have_no_own_dispatch(args))
        and (not options or have_no_own_dispatch(options.values()))
    )


def _linear_in_parts(input: Any, weight: Any, bias: Any = None) -> Any:
    return linear_by_addmm(input, weight, bias)


# What becomes of each function that has been seen.
_ROUTES: dict[Any, Handler] = {}
_QUERIES: set[Any] = set()
_QUERY: Handler = _QUERIES.__contains__

invariant.__torch_function__ = _core.with_shortcuts(_shortcuts.Parts(invariant._redirect, _QUERIES))  # type: ignore[method-assign]


def _choose_route(func: Any) -> Handler:
    name = getattr(func, "__name__", "")
    module = getattr(func, "__module__", None) or "torch"
    is_view_property = getattr(getattr(func, "__self__", None), "__name__", "") in _VIEW_PROPERTIES
    is_python = isinstance(func, types.FunctionType) and module in ("torch.nn.functional", "torch.nn.init")
    route: Handler
    if isinstance(func, _private.OPERATOR_TYPES) or module.partition(".")[0] != "torch":
        route = invariant._run_with_checks
    elif is_python and (body := _private.python_body(func)):
        if name == "batch_norm":
            body = functools.partial(functional_batch_norm, body)
        route = functools.partial(invariant._run_python_body, body=body)
    elif name in _MOVES or is_view_property:
        route = invariant._run_without_checks
    elif name in _QUERY_NAMES:
        route = _QUERY
        _QUERIES.add(func)
    elif module != "torch.nn.init" and (handler := handler_named(name)):
        route = functools.partial(invariant._run_layer, handler=handler)
    else:
        route = invariant._run_outside_modes if name in _NOT_ARITHMETIC else invariant._run_in_parts
    _ROUTES[func] = route
    return route
