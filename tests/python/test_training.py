"""Optimisers, initial weights and data."""

import copy
import random
import threading

import pytest
import torch
from support import bits
from torch import nn
from torch.utils.data import DataLoader
from train_small import Noisy

import samebits.torch as sbt


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SGD", {}),
        ("SGD", {"momentum": 0.9, "weight_decay": 0.1}),
        ("SGD", {"momentum": 0.9, "nesterov": True}),
        ("Adam", {}),
        ("Adam", {"betas": (0.4, 0.9), "weight_decay": 0.1, "eps": 1e-3}),
        ("AdamW", {}),
    ],
)
def test_optimisers_and_clipping_agree_with_pytorch(name, settings):
    weights = [nn.Parameter(torch.randn(5, 7).double().t()), nn.Parameter(torch.randn(()).double())]
    gradients = [[torch.randn_like(w) / step for w in weights] for step in range(1, 30)]

    def run(library, clip):
        own = copy.deepcopy(weights)
        optimizer = getattr(library, name)(own, lr=0.1, **settings)
        norms = []
        for step in gradients:
            for w, gradient in zip(own, step, strict=True):
                w.grad = gradient.clone()
            norms.append(clip(own, 1.0))
            optimizer.step()
            optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))
        return own, norms

    expected = run(torch.optim, nn.utils.clip_grad_norm_)
    torch.testing.assert_close(run(sbt.optim, sbt.optim.clip_grad_norm_), expected, rtol=1e-11, atol=1e-12)
    with sbt.invariant():
        inside = run(torch.optim, nn.utils.clip_grad_norm_)
    torch.testing.assert_close(inside, expected, rtol=1e-11, atol=1e-12)


def test_bad_settings_are_refused_at_once():
    with pytest.raises(ValueError, match="learning_rate"):
        sbt.optim.Adam(nn.Linear(1, 1).parameters(), lr=-1)


def test_initialize_draws_by_name_with_pytorchs_distributions():
    def make():
        return nn.ModuleDict(
            {
                "a": nn.Linear(200, 300),
                "b": nn.GRU(9, 100),
                "c": nn.Embedding(300, 9, 0),
                "d": nn.TransformerEncoderLayer(200, 2),
                "e": nn.Conv2d(6, 300, 3, groups=3),
                "f": nn.ConvTranspose1d(6, 300, 3),
                "g": nn.LSTM(9, 100, proj_size=7),
                "h": nn.BatchNorm2d(5),
            }
        )

    plain, ours = make(), sbt.initialize(make(), 1)
    for (name, theirs), own in zip(plain.named_parameters(), ours.parameters(), strict=True):
        if name != "d.self_attn.out_proj.bias":
            torch.testing.assert_close(own.square().mean(), theirs.square().mean(), rtol=0.35, atol=0)
    assert not ours.c.weight[0].any()
    alone = nn.ModuleDict({"b": nn.GRU(9, 100)})
    assert (
        bits(sbt.initialize(alone, 1).b.weight_hh_l0)
        == bits(ours.b.weight_hh_l0)
        != bits(sbt.initialize(alone, 2).b.weight_hh_l0)
    )
    assert bits(ours.b.bias_ih_l0) != bits(ours.b.bias_hh_l0)


def test_initialize_refuses_a_parameter_that_it_does_not_know():
    model = nn.Sequential(nn.Linear(2, 2), nn.Bilinear(2, 2, 2))
    before = [bits(w) for w in model.parameters()]
    with pytest.raises(ValueError, match=r"'1\.weight'"):
        sbt.initialize(model, 1)
    with pytest.raises(ValueError, match="does not have"):
        sbt.initialize(model, 1, {"weight": 0})
    with pytest.raises(TypeError, match=r"the rule for '1\.weight'"):
        sbt.initialize(model, 1, {"1.weight": nn.init.ones_})
    with pytest.raises(ValueError, match="no shape yet"):
        sbt.initialize(nn.LazyLinear(2), 1)
    assert [bits(w) for w in model.parameters()] == before
    sbt.initialize(model, 1, {"0.bias": None, "1.weight": "kaiming_normal", "1.bias": 0.5})
    assert [bits(w) == old for w, old in zip(model.parameters(), before, strict=True)] == [False, True, False, False]


def test_the_sampler_fixes_the_global_batch():
    def batches(ranks, epoch):
        samplers = [sbt.Sampler(18, 8, 1, rank=rank, ranks=ranks) for rank in range(ranks)]
        for sampler in samplers:
            sampler.set_epoch(epoch)
            assert [shard.global_count for shard in sampler] == [8, 8, 2]
        return [[i for shard in shards for i in shard.ids] for shards in zip(*samplers, strict=True)]

    assert batches(1, 0) == batches(3, 0) == batches(11, 0) != batches(1, 1)
    assert sorted(i for ids in batches(3, 0) for i in ids) == list(range(18))


def test_another_threads_random_numbers_do_not_reach_a_sample():
    class Interrupted:
        def __getitem__(self, index):
            thread = threading.Thread(target=lambda: [random.random() for _ in range(next(draws))])
            thread.start()
            thread.join()
            return random.random()

    draws = iter([0, 3])
    dataset = sbt.SeededDataset(Interrupted(), 1)
    assert dataset[0] == dataset[0]


def test_a_sample_does_not_depend_on_the_loaders_workers():
    def load(epoch, **options):
        sampler = sbt.Sampler(6, 4, 1, shuffle=False)
        sampler.set_epoch(epoch)
        return [
            bits(each.data[0])
            for each in DataLoader(sbt.SeededDataset(Noisy(), 1), sampler=sampler, batch_size=None, **options)
        ]

    expected = load(0)
    assert load(1) != expected
    assert load(0, num_workers=2, multiprocessing_context="fork") == expected
    assert load(0, num_workers=1, multiprocessing_context="spawn") == expected
    state = torch.get_rng_state()
    assert sbt.SeededDataset(Noisy(), 1)[sbt.Shard([], 1, 0)].data[0].shape == (0, 4, 6)
    assert torch.equal(torch.get_rng_state(), state)
