"""Whole forward passes under samebits.torch.invariant(), beside plain PyTorch, on one thread and in turns."""

from collections.abc import Callable

import torch
from torch import nn
from transformers import AutoModel
from turns import medians, seconds, start

from samebits.torch import freeze, invariant

TURNS = 21


def race(name: str, target: float | None, plain: Callable[[], object]) -> None:
    """Entering the block is timed too."""

    def ours() -> object:
        with invariant():
            return plain()

    torch.testing.assert_close(ours(), plain(), atol=1e-4, rtol=0)
    calls = max(1, int(0.03 / seconds(plain, 2)))
    times = medians([lambda: seconds(ours, calls), lambda: seconds(plain, calls)], TURNS)
    own, theirs = (1e6 * each for each in times)
    verdict = "" if target is None else f"{target}{', SHORT' if theirs / own < target else ''}"
    print(f"| {name} | {own:.0f} | {theirs:.0f} | {theirs / own:.2f} | {verdict} |", flush=True)


def race_gru(hidden: int, steps: int, batch: int, gradients: bool) -> None:
    gru, head = nn.GRU(256, hidden, batch_first=True), nn.Linear(hidden, 4)
    x, state = torch.randn(batch, steps, 256), torch.zeros(1, batch, hidden)
    name = f"GRU 256 to {hidden} and Linear, {steps} steps, batch {batch}{'' if gradients else ', no_grad'}"
    with torch.set_grad_enabled(gradients):
        race(name, 1.5 if gradients else None, lambda: head(gru(x, state)[0]))


def race_minilm(model: nn.Module, batch: int) -> None:
    ids = torch.randint(1000, 20000, (batch, 32))
    mask = (torch.arange(32) < 32 - torch.arange(batch)[:, None] // 2).long()
    with torch.no_grad():
        race(f"MiniLM, frozen, 32 tokens, batch {batch}, no_grad", 1.0, lambda: model(ids, mask)[0])


def main() -> None:
    start()
    print("| work | samebits, us | PyTorch, us | speed | target |\n|---|---|---|---|---|")
    for gradients in (True, False):
        for shape in ((2, 1, 1), (2, 1, 32), (256, 50, 32)):
            race_gru(*shape, gradients)
    model = freeze(AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2"))
    for batch in (1, 32):
        race_minilm(model, batch)


if __name__ == "__main__":
    main()
