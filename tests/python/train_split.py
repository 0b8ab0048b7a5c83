"""Trains works of split_works.py for two steps. usage: [torchrun ...] train_split.py WORK:MICRO_BATCH[:GROUP]..."""

import contextlib
import gc
import sys

import split_works
import torch
import torch._dynamo  # If DDP imports it later, default arguments hold the process group for good.
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

import samebits as sb
import samebits.torch as sbt


def accumulate(work, model, micro_batch, step=0, group=None, synchronise_each=False):
    places = sbt.Sampler(work.samples, work.samples, 0, group=group or 1).places(work.samples)
    firsts = range(places.start, max(places.stop, places.start + 1), micro_batch)
    for first in firsts:
        ids = torch.arange(first, min(first + micro_batch, places.stop))
        loss, known = work.prepare(model, ids)
        waits = dist.is_initialized() and first != firsts[-1] and not synchronise_each
        with model.no_sync() if waits else contextlib.nullcontext():
            with sbt.invariant(), sbt.batch(ids, work.samples, step, group=group, first_sample=first, **known):
                value = loss()
            value.backward()


def in_ranks(model):
    if dist.is_initialized():
        model = DistributedDataParallel(model)
        model.register_comm_hook(None, sbt.all_reduce_hook)
    return model


def train(name, micro_batch, group=None, **options):
    work = getattr(split_works, name)()
    model = in_ranks(work.model)
    optimizer = sbt.optim.AdamW(model.parameters(), lr=1e-3)
    for step in range(2):
        optimizer.zero_grad()
        accumulate(work, model, micro_batch if work.has_micro_batches else work.samples, step, group, **options)
        optimizer.step()
    values = [each.flatten() for each in work.model.state_dict().values() if each.is_floating_point()]
    return f"{sb.digest(torch.cat(values)):016x}"


if __name__ == "__main__":
    if dist.is_torchelastic_launched():
        dist.init_process_group("gloo")
    for argument in sys.argv[1:]:
        name, *numbers = argument.split(":")
        sys.stdout.write(f"digest {argument} {train(name, *map(int, numbers))}\n")
    if dist.is_initialized():
        # Nothing may hold the group: a thread of Gloo's that frees a tensor while Python exits aborts the process.
        gc.collect()
        dist.destroy_process_group()
