"""A small training run with all that makes ranks differ. usage: torchrun ... train_small.py LOADER_WORKERS..."""

import contextlib
import random
import sys

import numpy as np
import pytest
import torch
import torch.distributed as dist
from torch import nn
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

import samebits as sb
import samebits.torch as sbt


class Noisy:
    """Two batches of 8, and then one of a single sample."""

    def __len__(self):
        return 17

    def __getitem__(self, index):
        noise = torch.randn(4, 6) + torch.rand(6).sqrt() * random.random() + np.random.randint(3)  # noqa: NPY002
        return noise + index % 3, index % 3


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(6, 20, batch_first=True)
        self.scale = nn.Parameter(torch.empty(20))
        self.head = nn.Sequential(nn.LayerNorm(20), nn.Dropout(0.3), nn.Linear(20, 3))

    def forward(self, x):
        return self.head(self.gru(x)[0][:, -1] * self.scale)


def train(seed=1, workers=0, synchronise_each=False):
    model = sbt.initialize(Network(), seed, {"scale": 1.0})
    if dist.is_initialized():
        model = DistributedDataParallel(model)
        model.register_comm_hook(None, sbt.all_reduce_hook)
    optimizer = sbt.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    sampler = sbt.Sampler(len(Noisy()), 8, seed)
    loader = DataLoader(sbt.SeededDataset(Noisy(), seed), sampler=sampler, batch_size=None, num_workers=workers)
    for epoch in range(3):
        sampler.set_epoch(epoch)
        for ids, global_count, _, (x, labels) in loader:
            optimizer.zero_grad(set_to_none=epoch != 1)
            for is_last, part in enumerate((slice(len(ids) // 2), slice(len(ids) // 2, None))):
                waits = dist.is_initialized() and not is_last and not synchronise_each
                with model.no_sync() if waits else contextlib.nullcontext():
                    with sbt.invariant(), sbt.batch(ids[part], global_count, epoch, seed=seed):
                        loss = F.cross_entropy(model(x[part]), labels[part])
                    loss.backward()
            optimizer.step()
    return f"{sb.digest(nn.utils.parameters_to_vector(model.parameters())):016x}"


def check_refusals():
    x = torch.ones(2, 3, requires_grad=True)
    for call in (
        lambda: F.dropout(x),
        lambda: F.mse_loss(x, x),
        lambda: F.cross_entropy(x, torch.tensor([0, 1])),
        x.mean,
    ):
        with pytest.raises(RuntimeError, match="with several ranks"), sbt.invariant():
            call()
    model = DistributedDataParallel(nn.Linear(3, 1))
    with pytest.raises(sbt.UnsupportedError, match="register_comm_hook"), sbt.invariant():
        model(x)
    with pytest.raises(sbt.UnsupportedError, match="all_reduce"), sbt.invariant():
        dist.all_reduce(torch.ones(1))


if __name__ == "__main__":
    dist.init_process_group("gloo")
    digests = [train(workers=int(workers)) for workers in sys.argv[1:]] + [train(synchronise_each=True)]
    if dist.get_world_size() > 1:
        check_refusals()
    sys.stdout.write("".join(f"digest {each}\n" for each in digests))
    dist.destroy_process_group()
