"""How the calls gain from threads, beside PyTorch. The command's arguments choose rows, as for the other tables."""

import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch.nn import functional

import samebits as sb

TURNS = 3
SECONDS_PER_TURN = 0.02
# Until the other library's idle threads have stopped polling.
PAUSE_SECONDS = 0.015


class Work(NamedTuple):
    name: str
    #: It takes `ctx`, and returns a tensor.
    ours: Callable[..., Any]
    rival: Callable[[], Any]


def into(out: torch.Tensor, name: str, ours: Callable[..., Any], rival: Callable[..., Any], *inputs: Any) -> Work:
    """Both write to `out`, since the page faults of a new result would not gain from threads."""
    return Work(name, partial(ours, *inputs, out=out), partial(rival, *inputs, out=out))


def products() -> Iterator[Work]:
    for rows, cols, depth, dtype in [
        (512, 512, 512, torch.float32),
        (2048, 2048, 2048, torch.float32),
        (2048, 2048, 2048, torch.float64),
    ]:
        a, b = torch.randn(rows, depth, dtype=dtype), torch.randn(depth, cols, dtype=dtype)
        name = f"{'float' if dtype == torch.float32 else 'double'} product of {rows}"
        yield into(a.new_empty(rows, cols), name, sb.matmul, torch.matmul, a, b)
    weight = torch.randn(4096, 4096)
    for rows in (1, 64):
        x = torch.randn(rows, 4096)
        yield into(x.clone(), f"linear 4096 -> 4096, batch {rows}", sb.matmul, torch.matmul, x, weight.T)


def streams() -> Iterator[Work]:
    x = torch.randn(4096, 4096)
    yield Work("pairwise sum of 2^24 floats", partial(sb.sum, x), x.sum)
    yield Work("exact sum of 2^24 floats", partial(sb.sum, x, method="exact"), x.sum)
    yield into(x.clone(), "tanh of 2^24 floats", sb.tanh, torch.tanh, x)
    yield into(x.clone(), "softmax of 4096 x 4096", sb.softmax, torch.softmax, x, -1)


def layers() -> Iterator[Work]:
    q, k, v = torch.randn(3, 4, 12, 512, 64)
    yield Work(
        "attention, 48 heads of 512 x 64",
        partial(sb.attention, q, k, v),
        partial(functional.scaled_dot_product_attention, q, k, v),
    )
    images = torch.randn(8, 128, 28, 28).contiguous(memory_format=torch.channels_last)
    weight = torch.randn(128, 128, 3, 3) / 30
    yield Work(
        "convolution 128 -> 128, 8 of 28 x 28",
        partial(sb.convolution, images, weight, padding=1),
        partial(functional.conv2d, images, weight, padding=1),
    )
    for hidden, batch in [(256, 32), (1024, 64)]:
        net, x = torch.nn.GRU(hidden, hidden), torch.randn(20, batch, hidden)
        weights = sb.GruWeights(*(each.detach() for each in net.parameters()))
        yield Work(
            f"GRU {hidden} -> {hidden}, 20 steps, batch {batch}",
            partial(lambda x, weights, ctx: sb.gru(x, weights, ctx=ctx)[0], x, weights),
            partial(lambda net, x: net(x)[0], net, x),
        )


def seconds_of(run: Callable[[], Any]) -> float:
    time.sleep(PAUSE_SECONDS)
    run()
    times: list[float] = []
    while sum(times) < SECONDS_PER_TURN:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def race(work: Work, counts: list[int]) -> None:
    alone = work.ours(ctx=sb.Context()).clone()
    torch.testing.assert_close(alone, work.rival(), rtol=1e-2, atol=0.5)
    cells, first = [], 0.0
    for count in counts:
        ours = partial(work.ours, ctx=sb.Context(threads=count))
        if sb.digest(ours()) != sb.digest(alone):
            raise RuntimeError(f"{work.name} has other bits on {count} threads")
        torch.set_num_threads(count)
        turns = [(seconds_of(ours), seconds_of(work.rival)) for _ in range(TURNS)]
        own, theirs = (min(times) for times in zip(*turns, strict=True))
        first = first or own
        cells.append(f"{first / own:.1f} ({theirs / own:.2f})")
    print(f"| {work.name} | {first * 1e3:.2f} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    counts = [2**power for power in range((cores - 1).bit_length())] + [cores]
    names = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name")]
    print(f"{names[0].partition(': ')[2] if names else 'An unnamed CPU'}, ISA {sb.Context().isa},", end=" ")
    print(f"PyTorch {torch.__version__}. The best of {TURNS} turns.")
    print("A cell has our gain over one thread and, in brackets, our speed over PyTorch's on as many threads.\n")
    print(f"| work | one thread, ms | {' | '.join(map(str, counts))} |\n|---|---|{'---|' * len(counts)}")
    for group in (products, streams, layers):
        for work in group():
            if any(part in work.name for part in sys.argv[1:] or [""]):
                race(work, counts)


if __name__ == "__main__":
    with torch.inference_mode():
        main()
