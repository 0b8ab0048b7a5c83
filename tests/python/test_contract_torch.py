"""docs/contract-torch.md gives the bits: its formulas on the array calls, beside `samebits.torch`."""

import math
import operator
import random as python_random

import numpy as np
import pytest
import torch
from pinned import cases
from pinned.operands import DTYPES, VALUE_SETS, Floats, Module, Operands
from pinned.record import with_one_nan
from support import bits
from torch import Tensor, nn
from torch.nn import functional as F
from torch_reference import attention, copies, elementwise, gradients, losses, products, random, reductions

import samebits as sb
import samebits.torch as sbt
from samebits.random import Stream

FORMULAS = {
    **{
        getattr(torch, name): getattr(module, name)
        for module, names in {
            elementwise: "add sub rsub mul div lerp addcmul addcdiv exp log sqrt erf reciprocal rsqrt square pow",
            reductions: "sum mean var std logsumexp",
            products: "matmul addmm outer einsum tensordot inner",
            copies: "gather index_select neg abs",
        }.items()
        for name in names.split()
    },
    **dict.fromkeys((torch.mm, torch.bmm, torch.mv, torch.dot, torch.vdot), products.matmul),
    **dict.fromkeys((torch.addmv, torch.baddbmm), products.addmm),
    **dict.fromkeys((torch.norm, Tensor.norm, torch.linalg.norm, torch.linalg.vector_norm), reductions.norm),
    **dict.fromkeys((torch.rand_like, Tensor.uniform_), random.uniform),
    **dict.fromkeys((torch.randn_like, Tensor.normal_), random.normal),
    **dict.fromkeys((torch.bernoulli, Tensor.bernoulli_), random.bernoulli),
    operator.sub: elementwise.sub,
    operator.truediv: elementwise.div,
    Tensor.expand: copies.expand,
    F.embedding: copies.embedding,
    F.leaky_relu: elementwise.leaky_relu,
    F.linear: products.linear,
    F.scaled_dot_product_attention: attention.attention,
    F.cross_entropy: losses.cross_entropy,
    F.nll_loss: losses.nll_loss,
    F.mse_loss: losses.mse_loss,
    F.dropout: random.dropout,
    Tensor.repeat: lambda x, counts: copies.picked(x, lambda a: np.tile(a, counts)),
    torch.take: lambda x, indices: copies.picked(x, lambda a: a.take(indices)),
    cases.CASES["stack"].function: lambda x, p: copies.stack([p, x, p, p]),
    cases.used_four_times: lambda x: cases.used_four_times(x, elementwise),
    cases.dropped_in_turn: lambda x: cases.dropped_in_turn(x, random),
}

#: These change a type or spell a call in another way, which the reference leaves to the record.
OTHER_OPTIONS = {"dtype", "out", "inplace", "axis", "mat2", "from"}
CASES = {
    name: case
    for name, case in cases.CASES.items()
    if case.function in FORMULAS
    and not OTHER_OPTIONS & set(case.options)
    and any(isinstance(each, Floats) for each in case.args)
}


def by_the_page(case, dtype, value_set):
    operands, leaves = Operands(dtype, value_set), []

    def make(given):
        if not isinstance(given, Floats):
            return given.numpy() if isinstance(given, Tensor) else given
        values = operands.values(given.shape, given.scale, given.is_positive)
        if given.role == "constant":
            return gradients.Value(values)
        x = gradients.Value(values, "parameter" if given.role == "parameter" else "leaf")
        leaves.append(x)
        return gradients.rearranged(x, np.copy, is_view=False) if given.role == "computed" else x

    args = list(map(make, case.args))
    out = FORMULAS[case.function](*args, **{name: make(x) for name, x in case.options.items()})
    results = out if isinstance(out, list) else [out]
    tracked = [y for y in results if y.needs_gradient]
    gradients.backward(tracked, [operands.values(y.shape) for y in tracked])
    return [y.array for y in results], [x.grad() for x in sorted(leaves, key=lambda x: x.is_parameter)]


def gradient_bits(arrays):
    return [x if x is None else bits(with_one_nan(x)) for x in arrays]


@pytest.mark.parametrize("name", CASES)
def test_the_formulas_give_the_results_and_the_gradients(name, monkeypatch):
    case = CASES[name]
    for dtype in DTYPES.values():
        for value_set in VALUE_SETS:
            monkeypatch.setattr(random, "batch", case.rows and random.Batch(**case.rows))
            results, expected = by_the_page(case, dtype, value_set)
            found = case.run(dtype, value_set)
            assert list(map(bits, found.results)) == list(map(bits, results)), (dtype, value_set)
            found_gradients = found.input_gradients + found.parameter_gradients
            assert gradient_bits(found_gradients) == gradient_bits(expected), (dtype, value_set)


def test_every_formula_has_a_case():
    assert {case.function for case in CASES.values()} == set(FORMULAS)


def values(dtype, *shape):
    return Operands(dtype, "ordinary").values(shape)


each_dtype = pytest.mark.parametrize("dtype", DTYPES.values())


@each_dtype
@pytest.mark.parametrize("method", ["pairwise", "kahan", "exact"])
def test_array_calls_over_several_axes(dtype, method):
    x, axes = values(dtype, 37, 3, 35), [0, 2]
    for reduce, in_turn in {
        sb.sum: reductions.summed,
        sb.mean: reductions.averaged,
        sb.variance: None,
        sb.norm2: None,
    }.items():
        is_one_row = in_turn is None or method == "exact"
        expected = (
            reductions.as_one_row(reduce, x, axes, method=method) if is_one_row else in_turn(x, axes, method=method)
        )
        assert bits(reduce(x, (2, 0), method=method)) == bits(expected)


@each_dtype
def test_further_backward_passes_add_terms_to_one_sum(dtype):
    operands = Operands(dtype, "ordinary")
    x, g, start = (operands.values(shape) for shape in ((7, 5), (7, 3), (3, 5)))
    layer = operands.make(Module(lambda: nn.Linear(5, 3)))
    cases.accumulated(layer, *(torch.from_numpy(each.copy()) for each in (x, g, start)))
    assert bits(layer.weight.grad) == bits(sb.gemm(g.T, x, start, beta=1, method="exact"))


@each_dtype
def test_norms_over_several_axes_and_the_default_epsilon(dtype):
    x = values(dtype, 3, 5, 9) / 2**12
    rows = x.reshape(3, 45)
    with sbt.invariant():
        found = [norm(torch.from_numpy(x), [5, 9]).flatten(1) for norm in (F.layer_norm, F.rms_norm)]
    epsilon = 2.0 ** (-23 if dtype is np.float32 else -52)
    assert list(map(bits, found)) == [bits(sb.layer_norm(rows)), bits(sb.rms_norm(rows, epsilon=epsilon))]


@each_dtype
def test_selections_end_with_finish(dtype):
    x = torch.from_numpy(np.array([[-0.0], [-np.nan], [3]], dtype))
    with sbt.invariant():
        found = [x.maximum(x), x.minimum(x), x.clamp(-9, 9), F.hardtanh(x, -9, 9), x.amax(1, True), x.amin(1, True)]
        with_indices = x[:1].max(1, True).values
    assert set(map(bits, found)) == {bits(np.array([[0], [np.nan], [3]], dtype))}
    assert bits(with_indices) == bits(x[:1])


@each_dtype
@pytest.mark.parametrize("batch_first", [False, True])
def test_dropout_between_the_layers_of_a_gru(dtype, batch_first, monkeypatch):
    layers = Operands(dtype, "ordinary").make(cases.gru(8, 6, 3, dropout=0.3, batch_first=batch_first))
    x = values(dtype, 3, 3, 8)
    with sbt.invariant(), sbt.batch(**cases.ROWS):
        found = layers(torch.from_numpy(x))[0]
    monkeypatch.setattr(random, "batch", random.Batch(**cases.ROWS))
    for layer, weights in enumerate(layers.all_weights):
        x = random.dropout(gradients.Value(x), 0.3, layer > 0, axis=0 if batch_first else 1).array
        x = sb.gru(x, sb.GruWeights(*(w.detach().numpy() for w in weights)), batch_first=batch_first)[0]
    assert bits(found) == bits(x)


def test_dropout_in_multihead_attention_splits_the_samples_from_the_heads(monkeypatch):
    heads, x = Operands(np.float32, "ordinary").make(cases.HEADS), torch.from_numpy(values(np.float32, 3, 5, 8))
    with sbt.invariant(), sbt.batch(**cases.ROWS):
        found, whole = (heads.train(mode)(x, x, x, average_attn_weights=False)[1] for mode in (True, False))
    monkeypatch.setattr(random, "batch", random.Batch(**cases.ROWS))
    assert bits(found) == bits(random.dropout(gradients.Value(whole.detach().numpy()), 0.3).array)


@each_dtype
def test_outside_a_batch_pytorch_gives_the_seed(dtype):
    x = values(dtype, 3, 5, 7)
    row, tensor = x.reshape(-1), torch.from_numpy(x)
    torch.manual_seed(1)
    streams = [Stream(int(torch.randint(2**62, ()))) for _ in range(4)]
    torch.manual_seed(1)
    with sbt.invariant():
        found = [
            F.dropout(tensor, 0.3),
            torch.rand_like(tensor),
            torch.randn_like(tensor),
            tensor.clone().bernoulli_(0.3),
        ]
    expected = [
        sb.random.dropout(streams[0], 0, row, 0.3),
        sb.random.uniform(streams[1], 0, np.empty_like(row)),
        sb.random.normal(streams[2], 0, np.empty_like(row)),
        (sb.random.uniform(streams[3], 0, np.empty(row.shape)) < 0.3).astype(dtype),
    ]
    assert [bits(y.flatten()) for y in found] == list(map(bits, expected))


def test_a_call_with_a_generator_is_not_counted_by_the_batch():
    seed = int(torch.randint(2**62, (), generator=torch.Generator().manual_seed(1)))
    generator = torch.Generator().manual_seed(1)
    with sbt.invariant(), sbt.batch([7, 9], 2, 3, seed=5):
        own, first = torch.rand(2, 8, generator=generator), torch.rand(2, 5, 8)
    assert bits(own.flatten()) == bits(sb.random.uniform(Stream(seed), 0, np.empty(16, np.float32)))
    # The page's example.
    sample = 9 + 3 * (0x9E3779B97F4A7C15 % 2**63)
    assert bits(first[1, 3]) == bits(sb.random.uniform(Stream(5, "draw 0", 3), sample, np.empty(8, np.float32)))


@each_dtype
def test_initial_weights(dtype):
    layers = {
        "linear": nn.Linear(7, 5),
        "gru": nn.GRUCell(7, 3, bias=False),
        "conv": nn.ConvTranspose1d(4, 3, 2),
        "lstm": nn.LSTM(7, 3, bias=False, proj_size=2),
        "groups": nn.GroupNorm(1, 5),
        "table": nn.Embedding(4, 5, padding_idx=2),
        "norm": nn.LayerNorm(5),
        "heads": nn.MultiheadAttention(6, 2),
        "own": nn.ParameterDict({"cube": torch.zeros(3, 5, 7), "vector": torch.zeros(7)}),
    }
    model = nn.ModuleDict(layers).to(torch.from_numpy(np.zeros(0, dtype)).dtype)
    found = dict(
        sbt.initialize(model, 5, {"own.cube": "xavier_normal", "own.vector": "xavier_uniform"}).named_parameters()
    )

    def uniform(name, shape, numerator, fan):
        s = math.sqrt(numerator / fan)
        return name, sb.random.uniform(Stream(5, name), 0, np.empty(shape, dtype), -s, s)

    def normal(name, shape, s):
        return name, sb.random.normal(Stream(5, name), 0, np.empty(shape, dtype), 0, s)

    expected = dict(
        [
            uniform("linear.weight", (5, 7), 1, 7),
            uniform("linear.bias", 5, 1, 7),
            uniform("gru.weight_ih", (9, 7), 1, 3),
            uniform("gru.weight_hh", (9, 3), 1, 3),
            uniform("conv.weight", (4, 3, 2), 1, 6),
            uniform("conv.bias", 3, 1, 6),
            uniform("lstm.weight_ih_l0", (12, 7), 1, 3),
            uniform("lstm.weight_hh_l0", (12, 2), 1, 3),
            uniform("lstm.weight_hr_l0", (2, 3), 1, 3),
            ("groups.weight", np.ones(5, dtype)),
            ("groups.bias", np.zeros(5, dtype)),
            normal("table.weight", (4, 5), 1),
            ("norm.weight", np.ones(5, dtype)),
            ("norm.bias", np.zeros(5, dtype)),
            uniform("heads.in_proj_weight", (18, 6), 6, 18 + 6),
            ("heads.in_proj_bias", np.zeros(18, dtype)),
            uniform("heads.out_proj.weight", (6, 6), 1, 6),
            uniform("heads.out_proj.bias", 6, 1, 6),
            normal("own.cube", (3, 5, 7), math.sqrt(2 / (3 + 35))),
            uniform("own.vector", 7, 6, 1 + 7),
        ]
    )
    expected["table.weight"][2] = 0
    assert {name: bits(x) for name, x in found.items()} == {name: bits(x) for name, x in expected.items()}


def test_the_order_of_the_samples():
    order = sb.random.permutation(Stream(5, "order", 2), 37)
    sampler = sbt.Sampler(37, 16, 5, rank=1, ranks=3)
    sampler.set_epoch(2)
    batches = [order[start : start + 16] for start in (0, 16, 32)]
    assert [shard.ids for shard in sampler] == [[ids[i] for i in sb.random.shard_of(len(ids), 3, 1)] for ids in batches]


def test_the_seeds_of_a_sample():
    class Draws:
        def __getitem__(self, index):
            return python_random.random(), np.random.random(), torch.initial_seed()  # noqa: NPY002

    dataset = sbt.SeededDataset(Draws(), 5)
    dataset.set_epoch(2)
    s = sb.random.integers(Stream(5, "dataset", 2), 9, np.empty(4, np.int64), 2**32).tolist()
    expected = (
        python_random.Random(s[0] << 32 | s[1]).random(),
        np.random.RandomState(s[1:]).random(),
        s[2] << 32 | s[3],
    )
    assert dataset[9] == expected
