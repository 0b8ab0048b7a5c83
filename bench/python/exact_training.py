"""A training step that does not depend on the split of the batch, beside plain PyTorch's. usage: [NAME]"""

import contextlib
import copy
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import torch.distributed as dist
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from turns import beside, medians, seconds, start

import samebits.torch as sbt

TURNS = 5
BATCH = 8
Loss = Callable[[torch.nn.Module], torch.Tensor]
#: The model, its loss, and the name and the settings of its optimiser.
Work = tuple[torch.nn.Module, Loss, str, dict[str, float]]


def distilbert() -> Work:
    """8 x 32 tokens, with AdamW."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name = "distilbert/distilbert-base-uncased"
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name).train()
    ids, labels = torch.randint(1000, 20000, (BATCH, 32)), torch.arange(BATCH) % 2
    mask = (torch.arange(32) < 32 - torch.arange(BATCH)[:, None]).long()
    return model, lambda model: model(ids, mask, labels=labels).loss, "AdamW", {"lr": 1e-5}


def resnet() -> Work:
    """8 images of 224 x 224, with momentum."""
    import torchvision

    x, labels = torch.randn(BATCH, 3, 224, 224), torch.arange(BATCH)
    model = torchvision.models.resnet18()
    return model, lambda model: F.cross_entropy(model(x), labels), "SGD", {"lr": 1e-3, "momentum": 0.9}


WORKS = {"DistilBERT": distilbert, "ResNet-18": resnet}


def step_of(work: Work, side: str) -> Callable[[], None]:
    """`side` is "plain", "exact" or "ordered"."""
    model, loss, name, settings = work
    library, options = (torch.optim, {"fused": True}) if side == "plain" else (sbt.optim, {})
    optimizer = getattr(library, name)(model.parameters(), **settings, **options)
    group = 16 if side == "ordered" else None

    def step() -> None:
        optimizer.zero_grad()
        block = contextlib.nullcontext() if side == "plain" else sbt.invariant()
        with block, sbt.batch(range(BATCH), BATCH, 0, group=group):
            value = loss(model)
        value.backward()
        optimizer.step()

    return step


def print_memory(name: str, side: str) -> None:
    """The process's peak, and for exact sums the accumulators and the all-reduce, in bytes for each weight."""
    torch.set_num_threads(1)
    model, *rest = work = WORKS[name]()
    seconds(step_of(work, side), 3)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10
    weights, held = sum(each.numel() for each in model.parameters()), sbt.accumulator_bytes(model)
    folder = tempfile.TemporaryDirectory()
    dist.init_process_group("gloo", init_method=(Path(folder.name) / "ranks").as_uri(), rank=0, world_size=1)
    shared = DistributedDataParallel(model)
    shared.register_comm_hook(None, sbt.all_reduce_hook)
    with mock.patch.object(dist, "all_reduce", wraps=dist.all_reduce) as all_reduce:
        if side == "exact":
            given: Any = (shared, *rest)
            step_of(given, side)()
    print(peak, held / weights, sum(call.args[0].nbytes for call in all_reduce.call_args_list) / weights)


def memory_of(name: str, side: str) -> list[float]:
    done = subprocess.run([sys.executable, __file__, name, side], capture_output=True, check=True)
    return [float(each) for each in done.stdout.split()[-3:]]


def race(name: str) -> None:
    memory = {side: memory_of(name, side) for side in ("plain", "exact", "ordered")}
    model, loss, optimizer, settings = WORKS[name]()
    steps = [step_of((copy.deepcopy(model), loss, optimizer, settings), side) for side in memory]
    for step in steps:
        seconds(step, 2)
    times = medians([lambda step=step: seconds(step) for step in steps], TURNS)
    for (side, (peak, held, sent)), time, target in zip(memory.items(), times, (1, 3, 1.3), strict=True):
        cells = [
            f"{1e3 * time:.0f} ms" if side == "plain" else beside(time / times[0], target),
            f"{peak / 1e9:.2f} (6)",
            f"{held:.1f} (48)",
            beside(sent / 4, 8) if side == "exact" else "",
        ]
        print(f"| {name}, {side} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__" and len(sys.argv) == 3:
    print_memory(*sys.argv[1:])
elif __name__ == "__main__":
    start()
    print("| a step (target) | time over plain | peak, GB | accumulators, bytes a weight | all-reduce over floats' |")
    print("|---|---|---|---|---|")
    for chosen in sys.argv[1:] or WORKS:
        race(chosen)
