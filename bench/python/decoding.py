"""SmolLM2 as published in bfloat16: the time of `generate` under invariant(), over that of plain PyTorch."""

import copy
import time
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from transformers import AutoModelForCausalLM

import samebits.torch

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENS = 16
TURNS = 7
TARGET = 1.0


def seconds(model: Any, block: AbstractContextManager[Any]) -> float:
    start = time.perf_counter()
    with block:
        model.generate(torch.arange(100, 104)[None], max_new_tokens=TOKENS, min_new_tokens=TOKENS, do_sample=False)
    return time.perf_counter() - start


def main() -> None:
    torch.set_num_threads(1)
    print(f"{MODEL}, PyTorch {torch.__version__}, one thread. The least of {TURNS} turns.\n")
    print("| dtype | weights | plain, ms a token | time | target |\n|---|---|---|---|---|")
    for dtype in (torch.bfloat16, torch.float32):
        model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=dtype)
        frozen = samebits.torch.freeze(copy.deepcopy(model))
        turns = [
            (seconds(model, nullcontext()), *(seconds(each, samebits.torch.invariant()) for each in (frozen, model)))
            for _ in range(TURNS)
        ]
        plain, *ours = map(min, zip(*turns, strict=True))
        for name, own in zip(("frozen", "as loaded"), ours, strict=True):
            verdict = f"{TARGET}{', MISSED' if own > TARGET * plain else ''}" if name == "frozen" else ""
            print(f"| {dtype} | {name} | {1e3 * plain / TOKENS:.0f} | {own / plain:.2f} | {verdict} |", flush=True)


if __name__ == "__main__":
    main()
