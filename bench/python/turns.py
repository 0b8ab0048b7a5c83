"""Timing work in turns, on one thread. The times are CPU times, which other programs disturb the least."""

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch

import samebits


def seconds(work: Callable[[], object], calls: int = 1) -> float:
    start = time.process_time()
    for _ in range(calls):
        work()
    return (time.process_time() - start) / calls


def medians(timers: Sequence[Callable[[], float]], turns: int) -> list[float]:
    return [
        statistics.median(each) for each in zip(*([timer() for timer in timers] for _ in range(turns)), strict=True)
    ]


def beside(ratio: float, target: float) -> str:
    """For a ratio of times, which should be at most the target."""
    return f"{ratio:.2f} ({target}{', SHORT' if ratio > target else ''})"


def start() -> None:
    torch.set_num_threads(1)
    lines = Path("/proc/cpuinfo").read_text().replace("\t", "").splitlines()
    cpu = dict(line.split(":", 1) for line in lines if ":" in line)
    print(
        f"{cpu.get('model name', '').strip()} (family{cpu.get('cpu family')}), "
        f"ISA {samebits.Context().isa}; PyTorch {torch.__version__}; one thread, medians of CPU times.\n"
    )
