"""Finding where a model's results start to depend on the batch, on its padding or on the CPU."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor, nn

from ._module_outputs import Call, Outputs, outputs_of, outputs_on_another_isa
from ._private import tree_leaves, tree_map_only

_CIRCUMSTANCES = {
    "batch": "alone than in the batch",
    "padding": "without its padding than with it",
    "isa": "on another instruction set",
}


@dataclass(frozen=True)
class Difference:
    """The earliest module to finish with other bits for a sample."""

    #: As in `named_modules`, so "" for the model's own `forward`.
    module: str
    kind: str
    sample: int
    largest: float
    #: What changed the bits.
    cause: Literal["batch", "padding", "isa"] = "batch"

    def __str__(self) -> str:
        return (
            f"{self.module or 'the model itself'} ({self.kind}) gives sample {self.sample} other bits "
            f"{_CIRCUMSTANCES[self.cause]}, by up to {self.largest:.3g}"
        )


@dataclass(frozen=True)
class _Part:
    """Of an axis."""

    whole: int
    first: int
    length: int


def _matching(whole: Tensor, own: Tensor, parts: Sequence[_Part]) -> Tensor | None:
    """What `own` should be. Each axis whose size differs must be one of the parts, and the first is the samples."""
    if whole.dim() != own.dim() or whole.shape == own.shape:
        return None
    remaining = list(parts)
    for axis, (size, length) in enumerate(zip(whole.shape, own.shape, strict=True)):
        if size != length:
            part = next((each for each in remaining if (each.whole, each.length) == (size, length)), None)
            if part is None:
                return None
            whole = whole.narrow(axis, part.first, length)
            remaining = [each for each in remaining if each is not part or part is not parts[0]]
    return whole if remaining != list(parts) else None


def _bytes(x: Tensor) -> Tensor:
    return x.flatten().clone(memory_format=torch.contiguous_format).view(torch.uint8)


def _gap(a: Tensor, b: Tensor) -> float | None:
    return None if torch.equal(_bytes(a), _bytes(b)) else float((a.double() - b.double()).abs().max())


class _Search:
    """It keeps the earliest difference, and then looks at earlier calls alone."""

    def __init__(self, model: nn.Module, batched: Outputs) -> None:
        self.model, self.batched, self.calls = model, batched, list(batched)
        self.earliest: Difference | None = None
        self.compared = 0

    def _pairs(self, call: Call, other: Outputs, parts: Sequence[_Part]) -> Iterator[tuple[Tensor, Tensor]]:
        for whole, own in zip(self.batched[call], other.get(call, ()), strict=False):
            if (expected := _matching(whole, own, parts)) is not None:
                yield expected, own

    def compare(self, other: Outputs, parts: Sequence[_Part], cause: Any) -> None:
        for place, call in enumerate(self.calls):
            gaps = [_gap(*pair) for pair in self._pairs(call, other, parts)]
            self.compared += len(gaps)
            if found := [gap for gap in gaps if gap is not None]:
                kind = type(self.model.get_submodule(call[0])).__name__
                self.earliest = Difference(call[0], kind, parts[0].first, max(found), cause)
                del self.calls[place:]
                return


def _without_padding(mask: Tensor, sample: int) -> _Part | None:
    kept = mask[sample].nonzero().flatten().tolist()
    is_padded = 0 < len(kept) < mask.shape[1] and kept[-1] - kept[0] + 1 == len(kept)
    return _Part(mask.shape[1], kept[0], len(kept)) if is_padded else None


def check(
    model: nn.Module, inputs: Any, *, axis: int | Sequence[int] = 0, mask: Tensor | None = None, other_isa: bool = True
) -> Difference | None:
    """Runs any model on the batch and on each sample alone. Returns None if no module's outputs differ in any bit.

    `inputs` is a tensor, a tuple of arguments or a mapping of them. `axis` is the samples' axis in all their
    tensors, or in each. The model runs as it is: in eval mode if you set that, and under `invariant()` if you are
    inside it.

    Each sample also runs without its padding. `mask` is samples x steps and zero at the padding, and by default it is
    the input "attention_mask". With `other_isa`, the first sample also runs in a process on another instruction set.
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
    if mask is None and getattr(options.get("attention_mask"), "shape", ())[:-1] == (count,):
        mask = options["attention_mask"]
    if mask is not None and mask.shape[:-1] != (count,):
        raise ValueError(f"mask has the shape {tuple(mask.shape)}, but must be {count} samples x steps")

    def cut(samples: _Part, steps: _Part | None = None) -> Any:
        remaining = iter(axes)

        def own(x: Tensor) -> Tensor:
            axis = next(remaining) % x.dim()
            x, along = x.narrow(axis, samples.first, samples.length), int(axis == 0)
            has_steps = steps is not None and x.dim() > 1 and x.shape[along] == steps.whole
            return (x.narrow(along, steps.first, steps.length) if steps and has_steps else x).clone()

        return tree_map_only(Tensor, own, (args, options))

    search = _Search(model, outputs_of(model, *cut(_Part(count, 0, count))))
    samples = [_Part(count, sample, 1) for sample in range(count)]
    for sample in samples:
        search.compare(outputs_of(model, *cut(sample)), [sample], "batch")
    if search.compared == 0:
        raise ValueError("no module's output has an axis of the samples, so nothing could be compared")
    for sample in samples if mask is not None and search.earliest is None else ():
        if mask is not None and (steps := _without_padding(mask, sample.first)):
            search.compare(outputs_of(model, *cut(sample, steps)), [sample, steps], "padding")
    if other_isa and search.earliest is None:
        search.compare(outputs_on_another_isa(model, *cut(samples[0])), samples[:1], "isa")
    return search.earliest
