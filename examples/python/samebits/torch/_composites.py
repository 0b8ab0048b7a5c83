"""The operators that PyTorch would take apart above the table, in a way that has other bits than the layers."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _private, _sixteen_bits
from ._autograd import is_tracked
from ._dtypes import SIXTEEN_BITS
from ._errors import UnsupportedError
from ._handler_lookup import handler_named
from ._handlers import HANDLERS
from ._kernels import has_back_end, rows_of
from ._plain_tensors import have_no_own_dispatch
from ._policy import current
from ._reduced_losses import CLASS_LOSSES, reduced_loss


def linear_by_addmm(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """PyTorch's own adds the bias before or after the product, as the strides and so the batch decide."""
    if bias is None or weight.dim() != 2 or x.dim() in (0, 2) or bias.dim() != 1:
        return NotImplemented
    if x.is_nested or x.layout is not torch.strided:
        return NotImplemented
    return torch.ops.aten._unsafe_view.default(torch.addmm(bias, rows_of(x), weight.t()), (*x.shape[:-1], len(weight)))


def _linear(*args: Any) -> Any:
    return NotImplemented if is_tracked(*args) else HANDLERS["linear"](*args)


def _attention(query: Tensor, *args: Any, **options: Any) -> Any:
    """PyTorch gives 16-bit tensors to an operator of the table on the CPU, but to kernels of its own on a GPU."""
    layer = HANDLERS["scaled_dot_product_attention"]
    if query.is_cuda and query.dtype in SIXTEEN_BITS:
        return _sixteen_bits.run(layer, (query, *args), options)
    return layer(query, *args, **options)


_NAMED_ALIKE = """
    layer_norm rms_norm batch_norm group_norm instance_norm max_pool2d dropout dropout_
    inner gru.input gru.data lstm.input lstm.data rnn_tanh.input rnn_tanh.data rnn_relu.input rnn_relu.data
    gru_cell lstm_cell rnn_tanh_cell rnn_relu_cell cross_entropy_loss nll_loss_nd
"""

#: By overload. Each may return NotImplemented.
LAYERS: dict[str, Any] = {name: handler_named(name.partition(".")[0]) for name in _NAMED_ALIKE.split()} | {
    "linear": _linear,
    "scaled_dot_product_attention": _attention,
    "einsum": lambda equation, operands, path=None: HANDLERS["einsum"](equation, operands),
    "tensordot": lambda a, b, in_a, in_b: HANDLERS["tensordot"](a, b, (in_a, in_b)),
}


def _second_choice(name: str) -> Callable[..., Any] | None:
    """In PyTorch's own operators, so that it suits any tensor."""
    if name in CLASS_LOSSES:
        return functools.partial(reduced_loss, name, getattr(torch.ops.aten, name).default)
    return linear_by_addmm if name == "linear" else None


def whole_layer(name: str) -> Callable[..., Any]:
    """It returns NotImplemented where PyTorch is to take the operator apart after all. The parts reach the table."""
    layer, second_choice = LAYERS[name], _second_choice(name)

    def run(*args: Any, **options: Any) -> Any:
        out = NotImplemented
        is_plain = not current.is_replaying and not _private.are_calls_rewritten(0)
        if is_plain and have_no_own_dispatch(args) and (name == "einsum" or has_back_end(args[0])):
            try:
                out = layer(*args, **options)
            except (UnsupportedError, ValueError, TypeError, IndexError, RuntimeError):
                # The parts raise PyTorch's own error, or refuse what they do not cover.
                out = NotImplemented
        return second_choice(*args, **options) if out is NotImplemented and second_choice is not None else out

    return run
