"""A program that uses every public call of release 0.2, with what it gave then. It never changes."""

import hashlib

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn

import samebits as sb
import samebits.torch as sbt


def digest(results):
    return hashlib.sha256(b"".join(np.ascontiguousarray(each).tobytes() for each in results)).hexdigest()[:16]


def values(seed, *shape):
    return sb.random.normal(sb.random.Stream(seed, "values", 1), 0, np.empty(shape, np.float32))


def test_arrays():
    x, y, w = values(1, 4, 6), values(2, 4, 6), values(3, 6, 6)
    ctx = sb.Context(isa=sb.usable_isas()[-1], threads=2)
    assert (ctx.isa, ctx.threads, sb.contract_version) == ("portable", 2, 1)
    assert sb.__version__
    assert sb.has_cuda in (False, True)
    sb.self_check()
    results = [
        f(x) for f in (sb.exp, sb.log, sb.tanh, sb.sigmoid, sb.erf, sb.sqrt, sb.gelu, sb.gelu_tanh, sb.silu, sb.relu)
    ]
    results += [f(x, y, ctx=ctx) for f in (sb.add, sb.subtract, sb.multiply, sb.divide)]
    results += [sb.fma(x, y, x), sb.lerp(x, y, 0.75), sb.softmax(x, axis=0), sb.log_softmax(x)]
    results += [f(x, axis=0, method="kahan") for f in (sb.sum, sb.mean, sb.variance, sb.norm2)]
    results += [sb.variance(x, correction=1), sb.logsumexp(x, 1), sb.argmax(x, 1), np.uint64(sb.digest(x))]
    results += [sb.dot(x[0], y[0], method="exact"), sb.matmul(x, w), sb.linear(x, w, y[0], method="exact")]
    results += [sb.gemm(x, w, y.copy(), alpha=3, beta=5), sb.attention(x, y, y, bias=x[:, :4], causal=True, scale=0.5)]
    results += [sb.layer_norm(x, y[0], y[1], epsilon=0.25), sb.rms_norm(x, y[0], out=np.empty_like(x))]
    results += sb.gru(values(4, 3, 4, 6), sb.GruWeights(w, w[:, :2], y[0], y[1]), batch_first=True)
    stream = sb.random.Stream(7, "noise", 3)
    results += [sb.random.uniform(stream, [5, 1, 2, 9], y.copy(), -1, 2), sb.random.dropout(stream, 0, x, 0.3)]
    results += [sb.random.integers(stream, 0, np.empty((2, 3), np.int64), 100), sb.random.permutation(stream, 9)]
    assert sb.random.shard_of(10, 3, 1) == range(4, 7)
    assert digest(results) == "1b59bacf605c49ca"


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru, self.head = nn.GRU(3, 4, batch_first=True), nn.Linear(4, 2)

    def forward(self, x):
        return self.head(F.dropout(self.gru(x)[0][:, -1], 0.25, self.training))


def test_pytorch():
    model = sbt.initialize(Network(), 5)
    inputs = torch.from_numpy(values(5, 6, 2, 3))
    dataset = sbt.SeededDataset(torch.utils.data.TensorDataset(inputs, torch.arange(6) % 2), 5)
    sampler = sbt.Sampler(6, global_batch=4, seed=5)
    for epoch, kind in enumerate((sbt.optim.SGD, sbt.optim.Adam, sbt.optim.AdamW)):
        optimizer = kind(model.parameters(), lr=0.1, weight_decay=0.01)
        sampler.set_epoch(epoch)
        for shard in sampler:
            loaded = dataset[shard]
            assert isinstance(shard, sbt.Shard)
            assert isinstance(loaded, sbt.LoadedShard)
            optimizer.zero_grad()
            with sbt.invariant(), sbt.batch(loaded.ids, loaded.global_count, loaded.epoch, seed=5):
                F.cross_entropy(model(loaded.data[0]), loaded.data[1]).backward()
            sbt.optim.clip_grad_norm_(model.parameters(), 0.5)
            optimizer.step()
    with torch.no_grad(), sbt.invariant():
        assert sbt.check(sbt.freeze(model.eval()), inputs) is None
        assert isinstance(sbt.check(nn.Softmax(0), inputs), sbt.Difference)
        assert digest([model(inputs)]) == "2a8129a101580692"
    assert callable(sbt.all_reduce_hook)
    assert issubclass(sbt.UnsupportedWarning, Warning)
    with pytest.raises(sbt.UnsupportedError), sbt.invariant():
        torch.special.bessel_j0(inputs)
