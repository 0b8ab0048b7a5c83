"""The calls that cuBLAS, CUB and cuDNN's GRU do not cover, on a GPU beside PyTorch, without TF32."""

import itertools
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch.nn import functional

import samebits as sb

Call = Callable[[], torch.Tensor]
TURNS = 7


def cases() -> Iterator[tuple[str, Call, Call]]:
    x, y = torch.randn(2, 8192, 8192, device="cuda")
    yield "add of 2^26 floats", partial(sb.add, x, y), partial(torch.add, x, y)
    yield "add of a row to 8192 x 8192", partial(sb.add, x, y[0]), partial(torch.add, x, y[0])
    for name in ("exp", "tanh", "gelu"):
        rival = getattr(functional if name == "gelu" else torch, name)
        yield f"{name} of 2^26 floats", partial(getattr(sb, name), x), partial(rival, x)
    for width in (128, 1024, 32768):
        rows, of = x.view(-1, width), f"{x.numel() // width} x {width}"
        yield f"softmax of {of}", partial(sb.softmax, rows), partial(torch.softmax, rows, -1)
        yield f"layer_norm of {of}", partial(sb.layer_norm, rows), partial(functional.layer_norm, rows, [width])
        yield f"row sums of {of}", partial(sb.sum, rows, 1), partial(torch.sum, rows, 1)
        yield f"column sums of {of}", partial(sb.sum, rows, 0), partial(torch.sum, rows, 0)
    yield "variances of 8192 x 8192", partial(sb.variance, x, 1), partial(torch.var, x, 1, correction=0)
    yield "norms of 8192 x 8192", partial(sb.norm2, x, 1), partial(torch.linalg.vector_norm, x, dim=1)
    a, b = torch.randn(2, 96, 512, 64, device="cuda")
    yield "96 products of 512 x 512 x 64", partial(sb.matmul, a, b.mT), partial(torch.matmul, a, b.mT)
    a, b = x[:2048, :2048], y[:2048, :2048]
    yield "exact product of 2048", partial(sb.matmul, a, b, method="exact"), partial(torch.matmul, a, b)
    for heads, queries, keys, width in [(96, 512, 512, 64), (32, 1024, 1024, 128), (32, 1, 4096, 128)]:
        q, k, v = (torch.randn(1, heads, length, width, device="cuda") for length in (queries, keys, keys))
        yield (
            f"attention, {heads} heads of {width}, {queries} queries, {keys} keys",
            partial(sb.attention, q, k, v),
            partial(functional.scaled_dot_product_attention, q, k, v),
        )


def layer_cases() -> Iterator[tuple[str, Call, Call]]:
    x, of = torch.randn(32, 64, 112, 112, device="cuda"), "32 x 64 x 112 x 112"
    mean, variance = torch.rand(2, 64, device="cuda") + 0.5
    yield f"max_pool of {of}", partial(sb.max_pool, x, 3, stride=2), partial(functional.max_pool2d, x, 3, 2)
    yield f"global pooling of {of}", partial(sb.adaptive_average_pool, x, 1), partial(functional.avg_pool2d, x, 112)
    yield (
        f"batch_norm of {of}",
        partial(sb.batch_norm, x, mean, variance),
        partial(functional.batch_norm, x, mean, variance),
    )
    yield f"group_norm of {of}", partial(sb.group_norm, x, 32), partial(functional.group_norm, x, 32)
    rows, places = x.view(-1, 128)[: 1 << 17], torch.randint(1 << 14, (1 << 17,), device="cuda")
    yield "cumsum of 2^17 x 128", partial(sb.cumsum, rows, 1), partial(torch.cumsum, rows, 1)
    yield (
        "scatter_add of 2^17 rows of 128",
        lambda: sb.scatter_add(rows.new_zeros(1 << 14, 128), places, rows),
        lambda: rows.new_zeros(1 << 14, 128).index_add_(0, places, rows),
    )
    lstm, steps = torch.nn.LSTM(256, 256).requires_grad_(False).cuda(), torch.randn(50, 32, 256, device="cuda")
    weights = sb.LstmWeights(*lstm.parameters())
    yield "LSTM of 256, 50 steps, batch 32", lambda: sb.lstm(steps, weights)[0], lambda: lstm(steps)[0]


def microseconds(run: Call, calls: int) -> float:
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(calls):
        run()
    stop.record()
    stop.synchronize()
    return float(1000 * start.elapsed_time(stop) / calls)


def main() -> None:
    if not (torch.cuda.is_available() and sb.has_cuda):
        print("SKIPPED: this needs a GPU, and a build with nvcc")
        return
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}. Medians of {TURNS} interleaved turns.\n")
    print("| work | samebits, us | PyTorch, us | speed |\n|---|---|---|---|")
    for name, ours, rival in itertools.chain(cases(), layer_cases()):
        if not any(part in name for part in sys.argv[1:] or [""]):
            continue
        torch.testing.assert_close(ours(), rival(), rtol=1e-3, atol=1e-2)
        calls = max(1, min(50, int(5000 / microseconds(ours, 1))))
        turns = [(microseconds(ours, calls), microseconds(rival, calls)) for _ in range(TURNS)]
        own, theirs = (statistics.median(times) for times in zip(*turns, strict=True))
        print(f"| {name} | {own:.0f} | {theirs:.0f} | {theirs / own:.2f} |", flush=True)


if __name__ == "__main__":
    main()
