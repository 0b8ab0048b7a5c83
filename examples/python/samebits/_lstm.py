"""The LSTM. Its forward pass also runs on a GPU."""

from collections.abc import Sequence
from typing import NamedTuple

from . import _core
from ._arrays import (
    Array,
    as_array,
    default_context,
    integers_of,
    optional_array,
    passes_of,
    require_axes,
    result,
    state_copy,
)
from ._core import Context


class LstmWeights(NamedTuple):
    """One direction of one layer, in PyTorch's layout."""

    weight_ih: Array
    weight_hh: Array
    bias_ih: Array = None
    bias_hh: Array = None
    weight_hr: Array = None


class _Call:
    """What the forward and the backward pass both make of their arguments."""

    def __init__(
        self, x: Array, layers: LstmWeights | Sequence[LstmWeights], batch_first: bool, lengths: Array
    ) -> None:
        self.x, self._batch_first = as_array("x", x), batch_first
        passes = passes_of(LstmWeights, layers)
        self.weights = [optional_array(name, each) for own in passes for name, each in own._asdict().items()]
        weight_hh = as_array("weight_hh", passes[0].weight_hh)
        require_axes("weight_hh", weight_hh, 2)
        self.state_size = weight_hh.shape[1]
        batch = self.time_major("x", self.x).shape[1]
        self._shapes = (len(passes), batch, self.state_size), (len(passes), batch, weight_hh.shape[0] // 4)
        self.lengths = None if lengths is None else integers_of("lengths", lengths)

    def time_major(self, name: str, sequence: Array) -> Array:
        if sequence.ndim != 3:
            raise ValueError(f"{name} has the shape {tuple(sequence.shape)}, but needs 3 axes")
        return sequence.swapaxes(0, 1) if self._batch_first else sequence

    def copies(self, name: str, pair: tuple[Array, Array] | None) -> tuple[Array, Array]:
        if pair is not None and (not isinstance(pair, tuple | list) or len(pair) != 2):
            raise TypeError(f"{name} must be a pair of arrays: the state and the cell state")
        first, second = pair or (None, None)
        return state_copy(f"{name}[0]", first, self.x, self._shapes[0]), state_copy(
            f"{name}[1]", second, self.x, self._shapes[1]
        )


def lstm(
    x: Array,
    layers: LstmWeights | Sequence[LstmWeights],
    states: tuple[Array, Array] | None = None,
    *,
    batch_first: bool = False,
    bidirectional: bool = False,
    reverse: bool = False,
    lengths: Array = None,
    ctx: Context | None = None,
) -> tuple[Array, tuple[Array, Array]]:
    """Returns the outputs, and the last state and cell state. The arguments are as for `gru`."""
    call = _Call(x, layers, batch_first, lengths)
    last = call.copies("states", states)
    out = result(call.x, (*call.x.shape[:2], call.state_size * (2 if bidirectional else 1)))
    _core.lstm(
        ctx or default_context(),
        call.time_major("x", call.x),
        last,
        call.weights,
        bool(bidirectional),
        bool(reverse),
        call.lengths,
        call.time_major("out", out),
    )
    return out, last


def _accumulator_for(weight: Array) -> _core.Accumulator:
    return _core.Accumulator(weight.shape[0] if weight.ndim > 1 else 1, weight.shape[-1], weight.itemsize == 8)


def lstm_backward(
    x: Array,
    layers: LstmWeights | Sequence[LstmWeights],
    states: tuple[Array, Array] | None,
    d_output: Array,
    d_states: tuple[Array, Array] | None = None,
    *,
    batch_first: bool = False,
    bidirectional: bool = False,
    reverse: bool = False,
    lengths: Array = None,
    ctx: Context | None = None,
) -> tuple[Array, tuple[Array, Array], list[LstmWeights]]:
    """Returns the gradients of `x`, of the first states and of each pass's weights, which are exact sums.

    `d_output` and `d_states` are those of the results of `lstm`, or None for zeros. It runs the forward pass again.
    """
    call = _Call(x, layers, batch_first, lengths)
    dx, d_first = result(call.x, call.x.shape), call.copies("d_states", d_states)
    d_weights = [None if each is None else result(call.x, each.shape) for each in call.weights]
    sums = [None if each is None else _accumulator_for(each) for each in d_weights]
    given = None if d_output is None else call.time_major("d_output", as_array("d_output", d_output))
    _core.lstm_backward(
        ctx or default_context(),
        call.time_major("x", call.x),
        call.copies("states", states),
        call.weights,
        bool(bidirectional),
        bool(reverse),
        call.lengths,
        given,
        d_first,
        call.time_major("dx", dx),
        sums,
    )
    for total, gradient in zip(sums, d_weights, strict=True):
        if total is not None and gradient is not None:
            total.round_to(ctx or default_context(), gradient.reshape(-1))
    count = len(LstmWeights._fields)
    return dx, d_first, [LstmWeights(*d_weights[i : i + count]) for i in range(0, len(d_weights), count)]
