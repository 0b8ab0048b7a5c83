"""Weights that are packed once, because the user has promised not to change them."""

import functools
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from torch import Tensor, nn
from torch.optim.optimizer import Optimizer, register_optimizer_step_post_hook

from ._private import version_of

_Model = TypeVar("_Model", bound=nn.Module)
_Packed = TypeVar("_Packed")


@dataclass
class _PackedCopy:
    versions: list[object] | None = None
    packed: Any = None


#: By the id of each weight. A layer's copy is with its first.
FROZEN_WEIGHTS: dict[int, _PackedCopy] = {}


def freeze(model: _Model) -> _Model:
    """Lets samebits pack the weights of the linear layers, convolutions, GRUs and LSTMs once, at their next use.

    That is faster and gives the same bits, for a second copy of the weights. A change that PyTorch sees is noticed, and
    an optimiser's step ends it. Any other change through `.data` or NumPy is not, so call `freeze` again after one.
    """
    _watch_optimizers()
    for weight in model.parameters():
        if id(weight) not in FROZEN_WEIGHTS:
            weakref.finalize(weight, FROZEN_WEIGHTS.pop, id(weight), None)
        FROZEN_WEIGHTS[id(weight)] = _PackedCopy()
    return model


@functools.cache
def _watch_optimizers() -> None:
    """A fused step, or one through `.data`, changes a weight without PyTorch's counting that."""

    def thaw(optimizer: Optimizer, *_: object) -> None:
        for group in optimizer.param_groups:
            for weight in group["params"]:
                if weight.requires_grad or weight.grad is not None:
                    FROZEN_WEIGHTS.pop(id(weight), None)

    register_optimizer_step_post_hook(thaw)


def packed_for(weights: Sequence[Tensor | None], form: object, pack: Callable[[], _Packed]) -> _Packed | None:
    """`pack()` from before, if the weights are frozen. `form` is all else that it depends on."""
    entry = FROZEN_WEIGHTS.get(id(weights[0]))
    if entry is None:
        return None
    versions: list[object] = [form]
    for w in weights:
        if w is not None and (id(w) not in FROZEN_WEIGHTS or not w.is_cpu or w.is_inference()):
            return None
        versions.append(None if w is None else (id(w), version_of(w), w.data_ptr()))
    if versions != entry.versions:
        entry.packed, entry.versions = pack(), versions
    packed: _Packed = entry.packed
    return packed
