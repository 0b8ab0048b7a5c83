"""An operator on 16-bit tensors is the operator on their values in float32, with each result rounded once."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _core
from .. import _private, _sixteen_bits
from .._dtypes import SIXTEEN_BITS
from .._kernels import context, product
from .registry import KERNELS


def natively(name: str, args: Sequence[Any], options: dict[str, Any]) -> Any:
    """The library's products read 16-bit tensors where they lie. Copying a weight would cost more."""
    if (
        name in ("mm", "bmm")
        and args[0].dim() == args[1].dim() == len(name)
        and args[0].shape[:-2] == args[1].shape[:-2]
    ):
        return product(*args) if args[0].shape[-1] == args[1].shape[-2] else NotImplemented
    if name == "addmm":
        return _sixteen_bits.addmm(*args, **options)
    if name == "_scaled_dot_product_flash_attention_for_cpu" and not any(args[3:4]):
        # Its mask hides padding by the lowest number of its own dtype.
        return tuple(KERNELS[name].run(*args, **options))
    return NotImplemented


def result_dtype(name: str, is_pointwise: bool, tensors: list[Tensor], arguments: Sequence[Any]) -> torch.dtype | None:
    """That of the results that are floats. None if PyTorch would not take these dtypes together."""
    for each in arguments:
        if isinstance(each, torch.dtype):
            return each
    floats = [x for x in tensors if x.is_floating_point()]
    if is_pointwise:
        return functools.reduce(torch.promote_types, [x.dtype for x in [x for x in floats if x.dim() > 0] or floats])
    others = {x.dtype for x in floats} - {floats[0].dtype}
    # A norm may have float32 weights.
    return floats[0].dtype if not others or ("norm" in name and others == {torch.float32}) else None


def widened(arguments: Any) -> Any:
    def widen(each: Any) -> Any:
        if isinstance(each, Tensor):
            return each.float() if each.dtype in SIXTEEN_BITS else each
        return torch.float32 if isinstance(each, torch.dtype) and each in SIXTEEN_BITS else each

    return _private.tree_map_only((Tensor, torch.dtype), widen, arguments)


def narrowed(results: Any, dtype: torch.dtype) -> Any:
    """By the library, since PyTorch's NaN depends on the CPU."""

    def narrow(x: Tensor) -> Tensor:
        if x.dtype is not torch.float32:
            return x
        out = torch.empty_like(x, dtype=dtype)
        _core.convert(context(), x, out)
        return out

    return _private.tree_map_only(Tensor, narrow, results) if dtype in SIXTEEN_BITS else results
