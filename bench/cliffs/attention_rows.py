"""Attention beside PyTorch's fused kernel. The targets are times, so 0.91 stands for a speed of 1.1."""

from collections.abc import Iterator
from functools import partial

import torch
from race import Row, main
from torch.nn.functional import scaled_dot_product_attention as theirs

import samebits as sb


def operands(
    heads: int, key_heads: int, queries: int, keys: int, width: int
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    k, v = torch.randn(2, 1, key_heads, keys, width)
    return torch.randn(1, heads, queries, width), k, v


def decoding() -> Iterator[Row]:
    for heads, key_heads, width in [(12, 12, 64), (9, 3, 64), (32, 8, 128)]:
        for keys in (128, 1024, 8192):
            inputs = operands(heads, key_heads, 1, keys, width)
            yield Row(
                f"one query, {keys} keys, {heads} over {key_heads} heads of {width}",
                1,
                partial(sb.attention, *inputs, grouped=True),
                {"PyTorch": partial(theirs, *inputs, enable_gqa=True)},
                calls=8192 // keys,
            )


def prompts() -> Iterator[Row]:
    for heads, key_heads, length in [(12, 12, 512), (9, 3, 512), (9, 3, 2048)]:
        inputs = operands(heads, key_heads, length, length, 64)
        yield Row(
            f"{length} causal queries, {heads} over {key_heads} heads of 64",
            0.91,
            partial(sb.attention, *inputs, causal=True, grouped=True),
            {"PyTorch": partial(theirs, *inputs, is_causal=True, enable_gqa=True)},
        )


def masks() -> Iterator[Row]:
    inputs = operands(4, 4, 1024, 1024, 64)
    ages = torch.arange(1024)[:, None] - torch.arange(1024)
    for name, seen in [
        ("all", ages < 1024),
        ("a window of 300", (ages >= 0) & (ages < 300)),
        ("every other one", ages % 2 == 0),
        ("nine tenths at random", torch.rand(1024, 1024) < 0.9),
    ]:
        bias = torch.where(seen, 0, -torch.inf)
        yield Row(
            f"1024 queries, whose mask shows {name}",
            1.5,
            partial(sb.attention, *inputs, bias=bias),
            {"PyTorch": partial(theirs, *inputs, bias)},
        )


if __name__ == "__main__":
    main(decoding, prompts, masks)
