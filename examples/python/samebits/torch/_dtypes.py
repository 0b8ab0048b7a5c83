"""The dtypes that samebits computes in."""

import torch
from torch import Tensor

from ._errors import UnsupportedError

FLOATS = (torch.float32, torch.float64)
SIXTEEN_BITS = (torch.bfloat16, torch.float16)
INTEGERS = frozenset(
    (
        torch.bool,
        torch.int8,
        torch.int16,
        torch.int32,
        torch.int64,
        torch.uint8,
        torch.uint16,
        torch.uint32,
        torch.uint64,
    )
)


class MixedDtypesError(TypeError):
    """PyTorch refuses such a call too."""


def require_float(name: str, x: Tensor) -> None:
    if x.dtype not in FLOATS:
        raise UnsupportedError(f"{name} on {x.dtype}")


def refuse_16_bits(name: str, *operands: object) -> None:
    """For those beside a float32 input. The native call would take them, but no backward pass does."""
    for each in operands:
        if isinstance(each, Tensor) and each.dtype in SIXTEEN_BITS:
            raise MixedDtypesError(f"{name}: an operand has the dtype {each.dtype}, but must have that of the input")


def is_integral(x: Tensor) -> bool:
    return not x.dtype.is_floating_point and not x.dtype.is_complex
