"""What the native front of `__torch_function__` needs: see src/shortcuts.cpp."""

from functools import partial
from typing import Any, NamedTuple

import torch

from .. import _core
from . import _products
from ._autograd import record
from ._frozen import FROZEN_WEIGHTS
from ._handlers import Handler
from ._kernels import context_with
from ._plain_tensors import PLAIN_TYPES
from ._policy import current
from ._private import is_call_usual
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


class Parts(NamedTuple):
    general: Handler
    queries: set[Any]
    linear_function: Handler = torch.nn.functional.linear
    linear_rules: Any = (_products.linear_gradients, torch.nn.functional.linear)
    gru_function: Handler = torch.gru
    gru_rules: Any = _GRU_RULES
    record: Handler = record
    plain_types: set[type] = PLAIN_TYPES
    context: Handler = _context_if_usual
