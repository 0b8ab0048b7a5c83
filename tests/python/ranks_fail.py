"""What one rank alone gets wrong is an error on all. usage: torchrun --nproc-per-node=2 ranks_fail.py"""

import re
import resource
import sys
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
from split_works import drawn
from support import bits
from torch import nn
from train_split import in_ranks, train

import samebits.torch as sbt


class Scaled(nn.Module):
    def __init__(self):
        super().__init__()
        self.log_scale = nn.Parameter(torch.zeros(4))

    def forward(self, x):
        return x * self.log_scale[: x.shape[1]].exp()


def step(model, x, global_count=4, more=lambda: 0):
    with sbt.invariant(), sbt.batch([2 * RANK, 2 * RANK + 1], global_count, 0):
        loss = model(x).sum() + more()
    loss.backward()


def check_refusals():
    with pytest.raises(sbt.UnsupportedError, match="disagree on a computed tensor"):
        step(in_ranks(Scaled()), torch.ones(2, 3 + RANK))
    with pytest.raises(sbt.UnsupportedError, match="batch_norm in training on a micro-batch"):
        step(in_ranks(nn.BatchNorm1d(3)), torch.ones(2, 3), 8)
    layer = nn.Linear(3, 3)
    with pytest.raises(sbt.UnsupportedError, match="once for each micro-batch and rank"):
        step(in_ranks(layer), torch.ones(2, 3), more=lambda: layer.weight.norm())
    layer = nn.Linear(3, 3)
    with pytest.raises(sbt.UnsupportedError, match="which every rank must have"):
        step(in_ranks(layer), torch.ones(2, 3), more=lambda: sbt.once(layer.weight.norm()) if RANK else 0)


def check_lack_of_memory():
    """The second rank has room for the float gradient, but not for its sums."""
    model = in_ranks(nn.Linear(3000, 3000))
    optimizer, before = sbt.optim.SGD(model.parameters()), bits(model.module.weight)
    x = drawn("x", 2, 3000) * torch.tensor([[2.0**-90], [2.0**90]])
    limits = resource.getrlimit(resource.RLIMIT_AS)
    if RANK == 1:
        used = int(re.findall(r"VmSize:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10
        resource.setrlimit(resource.RLIMIT_AS, (used + (100 << 20), limits[1]))
    with pytest.raises(MemoryError, match=r"rank 1: .* needs about \d{9} bytes"):  # noqa: PT012
        step(model, x)
        optimizer.step()
    resource.setrlimit(resource.RLIMIT_AS, limits)
    assert bits(model.module.weight) == before


if __name__ == "__main__":
    alone = train("sharing", 8), train("sharing", 8, 2)
    dist.init_process_group("gloo")
    RANK = dist.get_rank()
    assert train("sharing", 2, synchronise_each=True) == alone[0]
    check_refusals()
    check_lack_of_memory()
    sys.stdout.write("passed\n")
    dist.destroy_process_group()
