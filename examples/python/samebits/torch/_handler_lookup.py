"""Finding the handler for one of PyTorch's names, in its plain, in-place and `out=` forms."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

# They and their imports fill HANDLERS.
from . import _attention, _channel_norms, _convolution, _einsum, _losses, _norms, _pooling, _random, _simple_rnn  # noqa: F401
from ._autograd import is_tracked
from ._dtypes import is_integral
from ._handlers import HANDLERS, Handler, takes_into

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
    writes_directly = takes_into(handler)

    def run(input: Tensor, *args: Any, **options: Any) -> Any:
        # The backward pass may need the old values.
        old = input.clone() if is_tracked(input, *args, *options.values()) else input
        if writes_directly and old is input and (not input.is_inference() or torch.is_inference_mode_enabled()):
            options["into"] = input
        out = handler(old, *(old if each is input else each for each in args), **options)
        if out is input and "into" in options:
            increment_version(input)
        if out is NotImplemented or out is old:
            return out if out is NotImplemented else input
        if out.shape != input.shape or (is_integral(input) and not is_integral(out)):
            raise ValueError(
                f"{out.dtype} {tuple(out.shape)} does not fit in place of {input.dtype} {tuple(input.shape)}"
            )
        return input.copy_(out)

    return run


@functools.cache
def handler_named(name: str) -> Handler | None:
    name = _OPERATORS.get(name, name)
    if name not in HANDLERS and name.endswith("_") and name[:-1] in HANDLERS:
        return _in_place(HANDLERS[name[:-1]])
    return HANDLERS.get(name)


def call(handler: Handler, args: Any, options: dict[str, Any]) -> Any:
    options = {_ALIASES.get(name, name): value for name, value in options.items()}
    out = options.pop("out", None)
    result = handler(*args, **options)
    return result if out is None or result is NotImplemented else out.resize_(result.shape).copy_(result)
