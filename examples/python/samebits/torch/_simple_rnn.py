"""nn.RNN. PyTorch's own steps add the bias before or after the product, as the strides and so the batch decide."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ._arithmetic import add
from ._functions import elementwise
from ._handlers import HANDLERS
from ._products import linear
from ._recurrent import Form, Weights, run_network


def _step(activation: str, x: Tensor, h: Tensor, w_ih: Any, w_hh: Any, b_ih: Any = None, b_hh: Any = None) -> Any:
    return elementwise(activation, add(linear(x, w_ih, b_ih), linear(h, w_hh, b_hh)))


def _network(activation: str, x: Tensor, first: Sequence[Tensor], weights: Weights, form: Form) -> Sequence[Tensor]:
    x = form.by_time(x)
    lengths = None if form.lengths is None else form.lengths.to(x.device)
    last: list[Tensor] = []
    while len(last) < len(first[0]):
        directions = []
        for order in (range(len(x)), reversed(range(len(x))))[: 2 if form.bidirectional else 1]:
            h, own = first[0][len(last)], weights[4 * len(last) : 4 * len(last) + 4]
            inputs, outputs = x.unbind(), [h] * len(x)
            for t in order:
                new = _step(activation, inputs[t], h, *own)
                h = outputs[t] = new if lengths is None else torch.where((t < lengths)[:, None], new, h)
            directions.append(torch.stack(outputs))
            last.append(h)
        x = torch.cat(directions, -1)
    return form.by_time(x), torch.stack(last)


def _cover(activation: str) -> None:
    HANDLERS[f"rnn_{activation}"] = lambda *args: run_network(partial(_network, activation), 4, args)
    HANDLERS[f"rnn_{activation}_cell"] = partial(_step, activation)


_cover("tanh")
_cover("relu")
