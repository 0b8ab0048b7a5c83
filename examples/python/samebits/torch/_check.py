"""Finding where a model's results start to depend on the batch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_map_only


@dataclass(frozen=True)
class Difference:
    """The earliest module to finish with other bits for a sample alone than in the batch."""

    #: As in `named_modules`, so "" for the model's own `forward`.
    module: str
    kind: str
    sample: int
    largest: float

    def __str__(self) -> str:
        return (
            f"{self.module or 'the model itself'} ({self.kind}) gives sample {self.sample} other bits alone "
            f"than in the batch, by up to {self.largest:.3g}"
        )


def _outputs(model: nn.Module, run: Callable[[], object]) -> dict[tuple[str, int], list[Tensor]]:
    """Of each call of each module, in the order that they finish."""
    found: dict[tuple[str, int], list[Tensor]] = {}
    calls: dict[str, int] = {}

    def hook_for(name: str) -> Callable[..., None]:
        def keep(_module: nn.Module, _inputs: object, output: object) -> None:
            calls[name] = calls.get(name, 0) + 1
            found[name, calls[name]] = [x.detach().clone() for x in tree_leaves(output) if isinstance(x, Tensor)]

        return keep

    hooks = [module.register_forward_hook(hook_for(name)) for name, module in model.named_modules()]
    try:
        run()
    finally:
        for hook in hooks:
            hook.remove()
    return found


def _pairs(
    batched: Sequence[Tensor], alone: Sequence[Tensor], sample: int, count: int
) -> Iterator[tuple[Tensor, Tensor]]:
    """The samples are along the one axis that has grown with the batch. Outputs without such an axis are left out."""
    for whole, own in zip(batched, alone, strict=False):
        grown = [axis for axis, sizes in enumerate(zip(whole.shape, own.shape, strict=False)) if sizes[0] != sizes[1]]
        if whole.dim() == own.dim() and len(grown) == 1 and whole.shape[grown[0]] == count and own.shape[grown[0]] == 1:
            yield whole.narrow(grown[0], sample, 1), own


def _bytes(x: Tensor) -> Tensor:
    return x.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8)


def check(model: nn.Module, inputs: Any, *, axis: int | Sequence[int] = 0) -> Difference | None:
    """Runs any model on the batch and on each sample alone. Returns None if no module's outputs differ in any bit.

    `inputs` is a tensor, a tuple of arguments or a mapping of them. `axis` is the samples' axis in all their
    tensors, or in each. The model runs as it is: in eval mode if you set that, and under `invariant()` if you are
    inside it.
    """
    args, options = (
        ((), dict(inputs)) if isinstance(inputs, Mapping) else (inputs if isinstance(inputs, tuple) else (inputs,), {})
    )
    tensors = [x for x in tree_leaves((args, options)) if isinstance(x, Tensor)]
    axes = [axis] * len(tensors) if isinstance(axis, int) else list(axis)
    counts = {x.shape[axis] if -x.dim() <= axis < x.dim() else 0 for x, axis in zip(tensors, axes, strict=False)}
    if len(axes) != len(tensors) or len(counts) != 1 or min(counts) < 2:
        raise ValueError("inputs must hold tensors that all have one number of samples, at least 2, along axis")
    count = min(counts)

    def run(first: int, length: int) -> dict[tuple[str, int], list[Tensor]]:
        remaining = iter(axes)
        own_args, own_options = tree_map_only(
            Tensor, lambda x: x.narrow(next(remaining), first, length).clone(), (args, options)
        )
        return _outputs(model, lambda: model(*own_args, **own_options))

    batched = run(0, count)
    calls = list(batched)
    earliest = None
    compared = 0
    for sample in range(count):
        alone = run(sample, 1)
        for place, call in enumerate(calls):
            pairs = list(_pairs(batched[call], alone.get(call, ()), sample, count))
            compared += len(pairs)
            gaps = [
                float((a.double() - b.double()).abs().max()) for a, b in pairs if not torch.equal(_bytes(a), _bytes(b))
            ]
            if gaps:
                earliest = Difference(call[0], type(model.get_submodule(call[0])).__name__, sample, max(gaps))
                del calls[place:]
                break
    if compared == 0:
        raise ValueError("no module's output has an axis of the samples, so nothing could be compared")
    return earliest
