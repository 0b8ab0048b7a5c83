"""torchvision resizes an image of bytes with integers if the CPU has AVX2, and otherwise with floats."""

import functools
import sys

import torch

from ._policy import current, process


@functools.cache
def make_resizing_alike() -> None:
    """Under samebits it is always told of AVX2. PyTorch's integers give the same bytes without it."""
    truthful = torch.backends.cpu.get_cpu_capability

    @functools.wraps(truthful)
    def get_cpu_capability() -> str:
        is_on = current.block is not None or process.is_enabled
        is_torchvision = sys._getframe(1).f_globals.get("__name__", "").startswith("torchvision.transforms")
        return "AVX2" if is_on and is_torchvision else truthful()

    torch.backends.cpu.get_cpu_capability = get_cpu_capability
