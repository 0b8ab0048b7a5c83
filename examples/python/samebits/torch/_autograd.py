"""How a result and the rule for its gradients join the autograd graph."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor

from . import _frozen, _private, _ranks
from ._foreign_optimizers import watch_optimizers
from ._gpu import refuse_training
from ._parameter_gradients import gradient_of
from ._policy import Policy, current
from ._private import any_requires_grad
from ._shared_tensors import SamplesEnter

Rule: TypeAlias = Callable[..., Sequence[Tensor | None]]


def tensors_of(*values: object) -> tuple[Tensor | None, ...]:
    return tuple(each if isinstance(each, Tensor) else None for each in values)


def is_tracked(*inputs: object) -> bool:
    return torch.is_grad_enabled() and any_requires_grad(*inputs)


class Kept(NamedTuple):
    """What a node holds until its backward pass."""

    rule: Rule
    plain: Callable[..., Any]
    #: None if they are the saved tensors, which hooks may then keep elsewhere.
    inputs: Sequence[Any] | None
    samples_enter: SamplesEnter
    block: Policy | None
    rows: Any
    merges_heads: bool


def _by_autograd(plain: Callable[..., Any], inputs: Sequence[Any], gradients: Sequence[Tensor]) -> list[Tensor | None]:
    """From PyTorch's own form of the operation, which has further derivatives and runs on any device."""
    is_wanted = [isinstance(x, Tensor) and x.requires_grad for x in inputs]
    creates_graph = torch.is_grad_enabled()
    outer, current.is_replaying = current.is_replaying, True
    try:
        with torch.enable_grad():
            # Views, so that a tensor which is two of the inputs gets two gradients.
            own = [x.view_as(x) if wanted else x for x, wanted in zip(inputs, is_wanted, strict=True)]
            out = plain(*own)
    finally:
        current.is_replaying = outer
    wanted_inputs = [x for x, wanted in zip(own, is_wanted, strict=True) if wanted]
    found = iter(torch.autograd.grad(out, wanted_inputs, gradients, create_graph=creates_graph, allow_unused=True))
    return [next(found) if wanted else None for wanted in is_wanted]


def _gradients(kept: Kept, gradients: Sequence[Tensor], saved: Sequence[Tensor]) -> Sequence[Tensor | None]:
    inputs = saved if kept.inputs is None else kept.inputs
    if not gradients[0].is_cpu:
        refuse_training()
        return _by_autograd(kept.plain, inputs, gradients)
    if torch.is_grad_enabled() or _private.is_transformed(gradients[0]):
        if kept.block is not None:
            kept.block.refuse(
                "a backward pass with create_graph=True, or under a transform", "samebits.torch.enable() covers it"
            )
        return _by_autograd(kept.plain, inputs, gradients)
    if kept.block is not None:
        for each in inputs:
            if isinstance(each, torch.nn.Parameter) and each.requires_grad:
                watch_optimizers()
                gradient_of(each).this_pass()
                _frozen.FROZEN_WEIGHTS.pop(id(each), None)
        if _ranks.has_module():
            # A rank that lacks memory hurries on to the next exchange, and tells the others there.
            with _ranks.noting_failure():
                if not _ranks.has_failed():
                    return kept.rule(*gradients, *saved)
            return [None] * len(inputs)
    return kept.rule(*gradients, *saved)


class Samebits(torch.autograd.Function):
    """Attaches a rule to results that are computed already."""

    @staticmethod
    def forward(ctx: Any, parts: tuple[Any, ...], *_: Any) -> Any:
        out, ctx.to_save, ctx.kept = parts
        return out

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        # Reading them also refuses a second pass, and a tensor that was changed in place.
        saved = ctx.saved_tensors
        kept = Kept(*ctx.kept)
        outer = current.block, current.rows, current.merges_heads
        rows = kept.rows if current.sample_rows is None else current.sample_rows[0]
        current.block, current.rows, current.merges_heads = kept.block, rows, kept.merges_heads
        try:
            with _private.without_function_modes(), _private.without_dispatch_modes():
                results = _gradients(kept, gradients, saved)
        finally:
            current.block, current.rows, current.merges_heads = outer
        if not _private.keeps_graph() and current.sample_rows is None:
            # It holds the activations.
            del ctx.kept
        return None, *results


# Function.apply first looks for transforms, under which no layer runs.
_attach = super(torch.autograd.Function, Samebits).apply


def record(
    out: Any,
    inputs: Sequence[object],
    rule: Rule,
    plain: Callable[..., Any],
    saved: tuple[Tensor | None, ...] = (),
    samples_enter: SamplesEnter = SamplesEnter.BY_DATA,
) -> Any:
    """`rule(*gradients of out, *saved)` gives a gradient or None for each input. What it reads must be in `saved`.

    `plain(*inputs)` is the operation in PyTorch's own terms. `out` is a new tensor, or a tuple of them. The rule must
    not hold it, which would be a cycle.
    """
    if torch.is_grad_enabled() and any_requires_grad(*inputs):
        block = current.block
        held = None if block is None and saved is inputs else inputs
        return _attach(
            (out, saved, (rule, plain, held, samples_enter, block, current.rows, current.merges_heads)), *inputs
        )
    return out
