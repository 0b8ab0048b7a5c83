"""The table, and the ways into it. A kernel has the parameters of its operator, and sees no autograd.

An operator's in-place and `out=` forms follow from its plain one.
"""

import enum
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

aten: Any = torch.ops.aten
_F = TypeVar("_F", bound=Callable[..., Any])


class Verdict(enum.Enum):
    #: What a kernel returns for arguments on which PyTorch's own is exact.
    LEAVE_TO_PYTORCH = enum.auto()


LEAVE_TO_PYTORCH = Verdict.LEAVE_TO_PYTORCH


class Kernel(NamedTuple):
    run: Callable[..., Any]
    #: It calls other operators of the table. Any other calls the library, and operators that are exact.
    is_decomposition: bool = False
    #: It also runs if no tensor has floats. It returns NotImplemented if the result has none either.
    takes_integers: bool = False
    #: Its first argument is PyTorch's own kernel.
    wraps_pytorch: bool = False
    #: In a forward pass. The operators of a decomposition must run there too, or are refused by their own names.
    runs_on_gpu: bool = False
    #: It mostly leaves the work to PyTorch, so it takes 16-bit and complex tensors too.
    takes_any_dtype: bool = False


#: The traits of a kernel for an operator that is exact but for some arguments.
MOSTLY_EXACT = {"takes_integers": True, "runs_on_gpu": True, "takes_any_dtype": True}

#: By names such as "add.Tensor".
KERNELS: dict[str, Kernel] = {}


def kernel(names: str, **traits: bool) -> Callable[[_F], _F]:
    def register(run: _F) -> _F:
        for name in names.split():
            assert name not in KERNELS, name
            KERNELS[name] = Kernel(run, **traits)
        return run

    return register


def decomposition(names: str, **traits: bool) -> Callable[[_F], _F]:
    """Its results are given PyTorch's usual layout, unless it returns them in a list.

    It must not divide a number by a tensor with `/`, which rounds twice.
    """
    return kernel(names, is_decomposition=True, **traits)


def as_floats(*operands: Tensor | float) -> list[Tensor]:
    """Tensors of the type that PyTorch promotes them to, or of the default type in place of integers."""
    dtype = torch.result_type(operands[0], operands[-1])
    dtype = dtype if dtype.is_floating_point else torch.get_default_dtype()
    return [
        x.to(dtype) if isinstance(x, Tensor) else torch.scalar_tensor(x, dtype=dtype, device="cpu") for x in operands
    ]


def float_function(names: str) -> Callable[[_F], _F]:
    """A decomposition of one or two operands, whose result has floats even if they have not."""

    def register(formula: _F) -> _F:
        decomposition(names, takes_integers=True, runs_on_gpu=True)(lambda *operands: formula(*as_floats(*operands)))
        return formula

    return register
