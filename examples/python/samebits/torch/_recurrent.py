"""The GRU and the LSTM: whole networks, packed sequences and cells."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from .. import _core
from . import _batch, _frozen
from ._autograd import record
from ._dropout import drop
from ._dtypes import require_float
from ._errors import UnsupportedError
from ._gradient_sums import summed_terms
from ._handlers import covers
from ._kernels import context

#: For each pass: weight_ih, weight_hh, bias_ih and bias_hh, and for an LSTM weight_hr. The last three may be None.
Weights: TypeAlias = Sequence[Tensor | None]

_GRU_FORMS = {both: _core.GruForm(both, False, False) for both in (False, True)}


class Form(NamedTuple):
    bidirectional: bool
    batch_first: bool
    lengths: Tensor | None = None

    def by_time(self, x: Tensor) -> Tensor:
        return x.transpose(0, 1) if self.batch_first else x


#: Takes x, the first states, the weights and the form. Returns the outputs and the last states.
Network: TypeAlias = Callable[[Tensor, Sequence[Tensor], Weights, Form], Sequence[Tensor]]


def _summed(weights: Weights, add: Callable[..., None]) -> list[Tensor | None]:
    matrices = [None if w is None or w.dim() == 1 else (w.shape[0], w.shape[1]) for w in weights]
    return summed_terms(weights, add, matrices)


def _copies(states: Sequence[Tensor]) -> list[Tensor]:
    return [each.detach().clone(memory_format=torch.contiguous_format) for each in states]


def plain_network(name: str, form: Form, x: Tensor, *rest: Any) -> Any:
    """`rest` has the first states and the weights."""
    state, weights = (rest[0], rest[1:]) if name == "gru" else (rest[:2], rest[2:])
    layers = len(rest[0]) // (2 if form.bidirectional else 1)
    settings = (
        state,
        [w for w in weights if w is not None],
        weights[2] is not None,
        layers,
        0.0,
        True,
        form.bidirectional,
    )
    if form.lengths is None:
        return getattr(torch, name)(x, *settings, form.batch_first)
    packed = pack_padded_sequence(x, form.lengths)
    out, *last = getattr(torch, name)(packed.data, packed.batch_sizes, *settings)
    return pad_packed_sequence(PackedSequence(out, packed.batch_sizes))[0], *last


def gru_gradients(
    form: Form, d_out: Tensor, d_last: Tensor, x: Tensor, first: Tensor, *weights: Tensor | None
) -> tuple[Tensor | None, ...]:
    """No tape was kept, so it runs the forward pass again."""
    state, d_state = _copies((first, d_last))
    dx = x.new_empty(x.shape) if x.requires_grad else None
    layout = form.batch_first, _GRU_FORMS[form.bidirectional], form.lengths

    def add(*sums: _core.Accumulator | None) -> None:
        _core.gru_backward(context(), x, state, weights, *layout, d_out, d_state, dx, sums)

    return dx, d_state, *_summed(weights, add)


def _gru(x: Tensor, first: Sequence[Tensor], weights: Weights, form: Form) -> Any:
    require_float("gru", x)
    native_form = _GRU_FORMS[form.bidirectional]
    (last,) = _copies(first)
    out = x.new_empty(*x.shape[:-1], last.shape[-1] * (2 if form.bidirectional else 1))
    if packed := _frozen.packed_for(weights, native_form, lambda: _core.PackedGru(weights, native_form)):
        packed(context(), x, last, out, form.batch_first, form.lengths)
    else:
        _core.gru(context(), x, last, weights, out, form.batch_first, native_form, form.lengths)
    inputs = (x, *first, *weights)
    return record((out, last), inputs, partial(gru_gradients, form), partial(plain_network, "gru", form), inputs)


def _lstm_gradients(form: Form, d_out: Tensor, *rest: Any) -> tuple[Tensor | None, ...]:
    """`rest` has the gradients of the last states, x, the first states and the weights."""
    d_states, x, states, weights = _copies(rest[:2]), rest[2], _copies(rest[3:5]), rest[5:]
    dx = x.new_empty(x.shape)
    network = form.by_time(x), states, weights, form.bidirectional, False, form.lengths

    def add(*sums: _core.Accumulator | None) -> None:
        _core.lstm_backward(context(), *network, form.by_time(d_out), d_states, form.by_time(dx), sums)

    return dx, *d_states, *_summed(weights, add)


def _lstm(x: Tensor, first: Sequence[Tensor], weights: Weights, form: Form) -> Any:
    require_float("lstm", x)
    both = form.bidirectional
    last = _copies(first)
    steps = form.by_time(x.detach())
    # PyTorch's output is time-major in memory.
    out = torch.empty_permuted(
        (*x.shape[:2], last[0].shape[-1] * (2 if both else 1)),
        (1, 0, 2) if form.batch_first else (0, 1, 2),
        dtype=x.dtype,
        device=x.device,
    )
    if packed := _frozen.packed_for(weights, ("lstm", both), lambda: _core.PackedLstm(weights, both)):
        packed(context(), steps, last, form.lengths, form.by_time(out))
    else:
        _core.lstm(context(), steps, last, weights, both, False, form.lengths, form.by_time(out))
    inputs = (x, *first, *weights)
    return record((out, *last), inputs, partial(_lstm_gradients, form), partial(plain_network, "lstm", form), inputs)


def _by_passes(params: Sequence[Tensor], passes: int, has_biases: bool, room: int) -> Weights:
    """With `room` places for each pass."""
    given = len(params) // passes
    if given == room:
        return params
    weights: list[Tensor | None] = []
    for start in range(0, len(params), given):
        own = params[start : start + given]
        weights += [*own[:2], *(() if has_biases else (None, None)), *own[2:], None][:room]
    return weights


def run_network(network: Network, room: int, args: Sequence[Any]) -> tuple[Tensor, ...]:
    """`args` are those of either overload of PyTorch's operator."""
    # The fourth is has_biases, or for a packed sequence the weights.
    is_packed = isinstance(args[3], list | tuple)
    if is_packed:
        data, batch_sizes, hx, params, has_biases, layers, dropout, train, bidirectional = args
        x, lengths = pad_packed_sequence(PackedSequence(data, batch_sizes))
        form = Form(bidirectional, False, lengths)
    else:
        x, hx, params, has_biases, layers, dropout, train, bidirectional, batch_first = args
        form = Form(bidirectional, batch_first)
    first = [hx] if isinstance(hx, Tensor) else hx
    weights = _by_passes(params, layers * (2 if bidirectional else 1), has_biases, room)
    if not train or dropout == 0 or layers == 1:
        x, *last = network(x, first, weights, form)
    else:
        if is_packed and _batch.rows() is not None:
            raise UnsupportedError("dropout on a packed sequence, whose rows are not in the batch's order")
        ends = []
        each = len(weights) // layers
        for layer, states in enumerate(zip(*(state.chunk(layers) for state in first), strict=True)):
            x = x if layer == 0 else drop(x, dropout, 0 if form.batch_first else 1)
            x, *end = network(x, states, weights[layer * each : (layer + 1) * each], form)
            ends.append(end)
        last = [torch.cat(states) for states in zip(*ends, strict=True)]
    return pack_padded_sequence(x, lengths).data if is_packed else x, *last


@covers("gru")
def gru(*args: Any) -> Any:
    return run_network(_gru, 4, args)


@covers("lstm")
def lstm(*args: Any) -> Any:
    return run_network(_lstm, 5, args)


@covers("gru_cell")
def gru_cell(
    input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = None, b_hh: Tensor | None = None
) -> Any:
    return _gru(input[None], [hx[None]], (w_ih, w_hh, b_ih, b_hh), Form(False, False))[1][0]


@covers("lstm_cell")
def lstm_cell(
    input: Tensor,
    hx: Sequence[Tensor],
    w_ih: Tensor,
    w_hh: Tensor,
    b_ih: Tensor | None = None,
    b_hh: Tensor | None = None,
) -> Any:
    _, h, c = _lstm(input[None], [each[None] for each in hx], (w_ih, w_hh, b_ih, b_hh, None), Form(False, False))
    return h[0], c[0]
