"""A digest of each parameter at each step of a run, and the first place where two runs differ."""

import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils.hooks import RemovableHandle

from .. import _sums
from ._batch import rank_and_ranks
from ._private import without_dispatch_modes, without_function_modes

#: In the order in which one leads to the next.
_KINDS = ("weights before", "buffer", "gradient", "weights after")


class StepDifference(NamedTuple):
    """`kind` is "weights before", "buffer", "gradient" or "weights after". A digest is None if that run lacks it."""

    step: int
    name: str
    kind: str
    digests: tuple[str | None, str | None]

    def __str__(self) -> str:
        first, second = (each or "none" for each in self.digests)
        return f"the runs first differ in step {self.step}, at {self.name!r} ({self.kind}): {first} and {second}"


def _digests(named: Iterator[tuple[str, Tensor | None]]) -> dict[str, str]:
    with without_function_modes(), without_dispatch_modes():
        return {
            name: f"{_sums.digest(x.detach().to_dense().cpu()):016x}"
            for name, x in named
            if x is not None and x.is_floating_point()
        }


class StepLog:
    """Writes a line to `path` at each step of the optimiser, with digests of the model's weights and gradients.

    Only rank 0 writes. The file must not exist, unless the run goes on from a checkpoint: then give `first_step`.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        model: torch.nn.Module,
        optimizer: torch.optim.Optimizer,
        *,
        first_step: int = 0,
    ) -> None:
        self.path, self.step = Path(path), first_step
        self._model = model.module if isinstance(model, DistributedDataParallel) else model
        self._line: dict[str, Any] = {}
        self._hooks: list[RemovableHandle] = []
        if rank_and_ranks()[0] == 0:
            self.path.touch(exist_ok=first_step > 0)
            self._hooks = [
                optimizer.register_step_pre_hook(self._before),
                optimizer.register_step_post_hook(self._after),
            ]

    def close(self) -> None:
        """Later steps are not recorded."""
        for hook in self._hooks:
            hook.remove()

    def _before(self, *_: object) -> None:
        self._line = {"step": self.step, "weights before": _digests(self._model.named_parameters())}

    def _after(self, *_: object) -> None:
        # From the last layer on, as the backward pass goes, so that the first that differs is nearest to the cause.
        backwards = reversed(list(self._model.named_parameters()))
        self._line["buffer"] = _digests(self._model.named_buffers())
        self._line["gradient"] = _digests((name, x.grad) for name, x in backwards)
        self._line["weights after"] = _digests(self._model.named_parameters())
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(self._line) + "\n")
        self.step += 1


def _steps_in(path: str | os.PathLike[str]) -> dict[int, dict[str, dict[str, str]]]:
    """A step that was taken again, after a checkpoint, has its latest line."""
    steps = {}
    for number, text in enumerate(Path(path).read_bytes().splitlines(), 1):
        if not text.strip():
            continue
        try:
            line = json.loads(text.decode("utf-8-sig"))
            steps[int(line["step"])] = {kind: dict(line[kind]) for kind in _KINDS}
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            raise ValueError(f"line {number} of {os.fspath(path)} is not a step that StepLog wrote") from None
    return steps


def first_difference(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> StepDifference | None:
    """Of two files of `StepLog`, over the steps that both have. None if they agree there."""
    runs = _steps_in(first), _steps_in(second)
    steps = sorted(runs[0].keys() & runs[1].keys())
    if not steps:
        raise ValueError(f"{os.fspath(first)} and {os.fspath(second)} have no step in common")
    for step, kind in itertools.product(steps, _KINDS):
        one, other = (run[step][kind] for run in runs)
        for name in one | other:
            if one.get(name) != other.get(name):
                return StepDifference(step, name, kind, (one.get(name), other.get(name)))
    return None
