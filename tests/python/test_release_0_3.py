"""A program that uses every public call and option that release 0.3 added, with what it gave then. It never changes."""

import pickle

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support import HERE, run_python
from test_release_0_2 import digest, values
from torch import nn

import samebits as sb
import samebits.torch as sbt

FIXTURES = HERE.parent / "fixtures"


def test_functions():
    x, y = values(1, 4, 6), values(2, 4, 6)
    results = [f(x) for f in (sb.exp2, sb.expm1, sb.log2, sb.log1p, sb.sin, sb.cos, sb.erfc, sb.selu, sb.softplus)]
    results += [f(x) for f in (sb.log_sigmoid, sb.mish, sb.hardsigmoid, sb.hardswish, sb.leaky_relu, sb.elu)]
    results += [sb.leaky_relu(x, slope=0.25), sb.elu(x, alpha=2), sb.pow(base=abs(x), exponent=y), sb.atan2(a=x, b=y)]
    results += [sb.binary_cross_entropy(p=sb.sigmoid(x), target=sb.sigmoid(y))]
    results += [sb.binary_cross_entropy_with_logits(x, target=sb.sigmoid(y)), sb.softmax(x, (0, 1))]
    half = sb.convert(y, dtype=np.float16)
    results += [half, sb.convert(half, out=np.empty_like(x)), sb.linear(x, half), sb.tanh(half)]
    assert digest(results) == "51f1df42d7f5c9b8"


def test_scans_and_orders():
    x, ids = values(1, 5, 4), [2, 0, 2, 1, 2]
    carried = sb.CarriedSum()
    results = [sb.cumsum(x, axis=0, reverse=True), *(sb.cumsum(row, carried=carried) for row in x)]
    results += [sb.gather(x, indices=ids, axis=0), sb.scatter_add(y=x[:3].copy(), indices=ids, x=x, axis=0)]
    results += [f(x, ids, count=4, axis=0) for f in (sb.segment_sum, sb.segment_mean, sb.segment_max, sb.segment_min)]
    results += [sb.sort(x, axis=0, descending=True), sb.argsort(x, axis=0, descending=True)]
    results += [*sb.topk(x, k=2, axis=0, smallest=True), *sb.qr(x), *sb.qr(x, mode="complete", positive_diagonal=True)]
    results += [sb.random.categorical(sb.random.Stream(7), 0, np.empty((5, 3), np.int64), abs(x), first_element=2)]
    assert digest(results) == "d08c0a659447fae2"


def test_windows():
    x, w, dy = values(1, 2, 4, 5, 6), values(2, 4, 2, 3, 2), values(3, 2, 4, 3, 3)
    form = {"stride": 2, "padding": (1, 0), "dilation": 1, "groups": 2}
    results = [sb.convolution(x, w, bias=w[:, 0, 0, 0], method="exact", **form)]
    results += [sb.convolution(dy, w, transposed=True, output_padding=1, **form)]
    results += sb.convolution_backward(x, w, dy, transposed=False, **form)
    form = {"size": (2, 3), "stride": 2, "padding": 0, "dilation": 1, "round_up": True}
    results += [sb.max_pool(x, **form), sb.max_pool_backward(x, dy, **form)]
    form["count_padding"] = False
    results += [sb.average_pool(x, **form), sb.average_pool_backward(x, dy, **form)]
    results += [sb.adaptive_max_pool(x, size=3), sb.adaptive_max_pool_backward(x, dy)]
    results += [sb.adaptive_average_pool(x, size=(3, 2)), sb.adaptive_average_pool_backward(x, dy)]
    assert digest(results) == "3806b302e01d337c"


def test_norms_and_resampling():
    x, g, dy, grid = values(1, 2, 4, 5, 6), values(2, 2, 4, 5, 6), values(3, 2, 4, 3, 3), values(4, 2, 3, 3, 2)
    mean, variance = sb.batch_statistics(x)
    weight, bias = values(5, 2, 4)
    results = [mean, variance, sb.batch_norm(x, mean, variance, weight, bias, epsilon=0.5)]
    results += [sb.group_norm(x, 2, weight, bias), sb.instance_norm(x, weight=weight, bias=bias)]
    results += sb.batch_norm_backward(x, mean, variance, g, weight, frozen=True, epsilon=0.5)
    results += [*sb.group_norm_backward(x, 2, g, weight), *sb.instance_norm_backward(x, g, weight)]
    form = {"scale": 0.625, "mode": "cubic", "align_corners": False, "antialias": True}
    results += [sb.resize(x, size=(7, 2)), sb.resize(x, **form), sb.resize_backward(x, dy, **form)]
    form = {"mode": "linear", "padding": "border", "align_corners": True}
    results += [sb.grid_sample(x, grid, **form), *sb.grid_sample_backward(x, grid, dy, **form)]
    assert digest(results) == "b7f9f1911fff1dd8"


def test_sequences():
    q, k = values(1, 4, 5, 2), values(2, 2, 7, 2)
    form = {"causal": True, "window": 3, "grouped": True, "scale": 0.5, "bias": values(3, 7)}
    results = [sb.attention(q, k, k, **form), *sb.attention_backward(q, k, k, d_out=q, **form)]
    x = values(4, 2, 3, 5)
    layer = sb.LstmWeights(values(5, 12, 5), values(6, 12, 2), values(7, 12), values(8, 12), weight_hr=values(9, 2, 3))
    form = {"batch_first": True, "bidirectional": False, "reverse": True, "lengths": [3, 2]}
    y, states = sb.lstm(x, layer, **form)
    dx, d_states, (d_layer,) = sb.lstm_backward(x, layer, states, d_output=y, d_states=states, **form)
    assert digest([*results, y, *states, dx, *d_states, *d_layer]) == "1f1e38bb7d8c8cca"


def test_accumulators():
    x, dy = values(1, 6, 4), values(2, 6, 3)
    weight, other, bias = sb.GradientAccumulator((3, 4)), sb.GradientAccumulator((3, 4)), sb.GradientAccumulator((1, 4))
    weight.add_outer_products(dy, x)
    other.add_rows([0, 2, 2, 1, 0, 2], x)
    weight.merge(other)
    bias.add_sums(x)
    bias.clear()
    bias.add_elementwise_products(x, x)
    in_order = sb.GradientAccumulator((3, 4), dtype=np.float32, group=2)
    in_order.add_outer_products(dy[2:], x[2:], first_sample=2)
    in_order.add_outer_products(dy[:2], x[:2], first_sample=0)
    assert weight.nbytes > 0
    assert digest([weight.round(), bias.round(), in_order.round()]) == "ac4c5dd98b5b3899"


def train(log, group):
    model = sbt.initialize(nn.Sequential(nn.Conv1d(2, 3, 2), nn.Flatten(), nn.Linear(9, 2)), 5)
    optimizer = sbt.optim.SGD(model.parameters(), lr=0.1, momentum=0.5, dampening=0.25, maximize=False)
    inputs, labels = torch.from_numpy(values(5, 8, 2, 4)), torch.arange(8) % 2
    steps = sbt.StepLog(log, model, optimizer, first_step=0)
    for shard in sbt.Sampler(8, global_batch=4, seed=5, group=2):
        optimizer.zero_grad()
        with sbt.invariant():
            with sbt.batch(shard.ids, shard.global_count, shard.epoch, group=group, first_sample=0):
                F.cross_entropy(model(inputs[shard.ids]), labels[shard.ids]).backward()
            sbt.once(model[2].weight.square().sum()).backward()
        optimizer.step()
    steps.close()
    assert sbt.accumulator_bytes(model) > 0
    return model, inputs


def test_training_repeats_a_stored_step_log(tmp_path):
    train(tmp_path / "exact", None)
    assert sbt.first_difference(tmp_path / "exact", FIXTURES / "steps-0.3.jsonl") is None
    model, inputs = train(tmp_path / "ordered", 2)
    found = sbt.first_difference(tmp_path / "ordered", FIXTURES / "steps-0.3.jsonl")
    assert isinstance(found, sbt.StepDifference)
    assert (found.step, found.kind, found.name in dict(model.named_parameters())) == (0, "gradient", True)
    assert digest(each.detach() for each in model.parameters()) == "9e97358373440b42"
    assert sbt.check(nn.Softmax(0), inputs, mask=None, other_isa=False).cause == "batch"
    assert issubclass(sbt.PatternWarning, Warning)


SCRIPT = """
import torch
torch.manual_seed(3)
with torch.no_grad():
    y = torch.nn.Sequential(torch.nn.Conv1d(2, 3, 2), torch.nn.LSTM(299, 4))(torch.randn(5, 2, 300))[0]
"""


def test_whole_programs(tmp_path):
    found = {}
    for method in ("default", "exact"):
        names = {}
        uncovered = sbt.enable(strict=False, method=method)
        try:
            exec(SCRIPT, names)
        finally:
            sbt.disable()
        assert uncovered == []
        found[method] = sb.digest(names["y"])
    assert found == {"default": 11256339936979991406, "exact": 14173256873723739111}
    script = tmp_path / "script.py"
    script.write_text(SCRIPT + "import samebits; print(samebits.digest(y))")
    assert int(run_python("-m", "samebits", "--report", "--method", "exact", script)) == found["exact"]


def test_a_stored_mode_keeps_its_method():
    """The file holds `invariant(method="exact")`."""
    x = values(1, 3000)
    with pickle.loads((FIXTURES / "invariant-0.3.pickle").read_bytes()):
        assert torch.from_numpy(x).sum().item() == sb.sum(x, method="exact") != sb.sum(x)
        with pytest.raises(sbt.UnsupportedError):
            torch.special.bessel_j0(torch.from_numpy(x))
