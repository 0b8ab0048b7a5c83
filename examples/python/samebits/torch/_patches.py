"""Two mends to PyTorch's own Python, made on first need. Outside samebits's blocks they change nothing."""

import functools
import sys
from typing import Any

import torch

from ._policy import current, process
from ._private import without_dispatch_modes

CAUSAL_BIAS_MODULE = "torch.nn.attention.bias"


@functools.cache
def make_resizing_alike() -> None:
    """torchvision resizes an image of bytes with integers if the CPU has AVX2, and otherwise with floats.

    Under samebits it is always told of AVX2. PyTorch's integers give the same bytes without it.
    """
    truthful = torch.backends.cpu.get_cpu_capability

    @functools.wraps(truthful)
    def get_cpu_capability() -> str:
        is_on = current.block is not None or process.is_enabled
        is_torchvision = sys._getframe(1).f_globals.get("__name__", "").startswith("torchvision.transforms")
        return "AVX2" if is_on and is_torchvision else truthful()

    torch.backends.cpu.get_cpu_capability = get_cpu_capability


@functools.cache
def let_causal_masks_be_made() -> None:
    """Under a dispatch mode, `Tensor.__new__` cannot make an instance of a subclass."""
    kind = sys.modules[CAUSAL_BIAS_MODULE].CausalBias
    usual = kind.__new__

    def new(cls: type, *args: Any, **options: Any) -> Any:
        if current.block is None:
            return usual(cls, *args, **options)
        with without_dispatch_modes():
            return usual(cls, *args, **options)

    kind.__new__ = new
