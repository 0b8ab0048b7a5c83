"""What the native front of `__torch_function__` needs: see src/shortcuts.cpp."""

import enum
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _core
from . import _products
from ._autograd import record
from ._frozen import FROZEN_WEIGHTS
from ._handlers import Handler
from ._kernels import context_with
from ._plain_tensors import PLAIN_TYPES
from ._policy import current
from ._private import is_call_usual, without_dispatch_modes
from ._recurrent import Form, gru_gradients, plain_network

_GRU_RULES = [
    [
        (partial(gru_gradients, form), partial(plain_network, "gru", form))
        for form in (Form(both, False), Form(both, True))
    ]
    for both in (False, True)
]


def _context_if_usual(weight: object) -> _core.Context | None:
    """None if a guard, a method, a frozen layer or anything of PyTorch's may have a say."""
    block = current.block
    if block is None or block.is_exact or id(weight) in FROZEN_WEIGHTS or not is_call_usual():
        return None
    return context_with(torch.get_num_threads())


def _context_in_inference() -> _core.Context | None:
    return None if torch.is_grad_enabled() else _context_if_usual(None)


class Short(enum.IntEnum):
    """The calls of src/inference_shortcuts.hpp."""

    #: The table leaves all of its operators to PyTorch.
    EXACT = 0
    ADD = enum.auto()
    MULTIPLY = enum.auto()
    SQUARE = enum.auto()
    INVERSE_ROOT = enum.auto()
    SILU = enum.auto()
    MEAN = enum.auto()


_EXACT_METHODS = "view reshape transpose unsqueeze expand contiguous to float neg __neg__ __getitem__"
SHORT_CALLS: dict[Any, int] = {
    **{getattr(Tensor, name): Short.EXACT for name in _EXACT_METHODS.split()},
    torch.cat: Short.EXACT,
    Tensor.add: Short.ADD,
    Tensor.mul: Short.MULTIPLY,
    Tensor.pow: Short.SQUARE,
    torch.rsqrt: Short.INVERSE_ROOT,
    torch.nn.functional.silu: Short.SILU,
    Tensor.mean: Short.MEAN,
}


class Parts(NamedTuple):
    general: Handler
    queries: set[Any]
    linear_function: Handler = torch.nn.functional.linear
    linear_rules: Any = (_products.linear_gradients, torch.nn.functional.linear)
    gru_function: Handler = torch.gru
    gru_rules: Any = _GRU_RULES
    record: Handler = record
    plain_types: set[type] = PLAIN_TYPES
    short_calls: dict[Any, int] = SHORT_CALLS
    inference_context: Handler = _context_in_inference
    no_dispatch: Handler = without_dispatch_modes
    context: Handler = _context_if_usual
