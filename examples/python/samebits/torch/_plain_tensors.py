"""Whether a call's tensors are no more than their storage, so that a layer may read that."""

import types
from collections.abc import Iterable

import torch
from torch import Tensor

from ._dtypes import FLOATS, INTEGERS
from ._private import has_own_dispatch, tree_leaves

#: An argument of one of these needs no closer look.
PLAIN_TYPES = {
    *(Tensor, torch.nn.Parameter, int, float, bool, str, slice, types.NoneType, types.EllipsisType),
    *(torch.Size, torch.dtype, torch.device, torch.layout, torch.memory_format),
}


def have_no_own_dispatch(values: Iterable[object]) -> bool:
    for each in values:
        kind = type(each)
        if kind in PLAIN_TYPES:
            continue
        if isinstance(each, list | tuple):
            if not have_no_own_dispatch(each):
                return False
        elif isinstance(each, Tensor) and has_own_dispatch(each):
            return False
    return True


def are_ordinary(*values: object) -> bool:
    """Dense, with values of their own, of a dtype that samebits takes. It is slow, for use once a layer has failed."""
    return all(
        x.layout is torch.strided
        and (x.dtype in FLOATS or x.dtype in INTEGERS)
        and not (x.is_nested or x.is_meta or x.is_neg())
        for x in tree_leaves(values)
        if isinstance(x, Tensor)
    )
