"""Published models train to one digest, however the batch is split."""

import copy
import sys
import warnings

import numpy as np
import pytest
import split_works
import torch
from split_works import drawn
from support import HERE, bits, isa_environment, run_python
from torch import nn
from torch.nn import functional as F
from train_split import accumulate, train

import samebits as sb
import samebits.torch as sbt

SMALL = ["gpt2", "llama", "bert", "t5", "sharing", "neighbours"]


@pytest.mark.parametrize("name", SMALL)
def test_any_micro_batch_gives_one_digest(name):
    assert train(name, 8) == train(name, 3) == train(name, 1)


@pytest.mark.parametrize("name", ["gpt2", "llama"])
def test_ordered_sums_give_one_digest_for_whole_groups(name):
    assert train(name, 8, 2) == train(name, 2, 2) == train(name, 6, 2) != train(name, 8)


def assert_close_to_pytorchs_in_float64(name, tolerance=1e-4):
    work = getattr(split_works, name)()
    if work.has_micro_batches:
        work.model.eval()
    wide = copy.deepcopy(work.model).double()
    accumulate(work, work.model, 3 if work.has_micro_batches else work.samples)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sbt, "once", lambda term: term)
        work.prepare(wide, torch.arange(work.samples))[0]().backward()
    largest = max(float(each.grad.abs().max()) for each in wide.parameters())
    for (key, ours), theirs in zip(work.model.named_parameters(), wide.parameters(), strict=True):
        assert (ours.grad - theirs.grad).abs().max() <= tolerance * theirs.grad.abs().max() + 1e-6 * largest, key


@pytest.mark.parametrize(
    "name", [*SMALL, *(pytest.param(each, marks=pytest.mark.slow) for each in ("distilbert", "resnet18"))]
)
def test_the_gradients_are_close_to_pytorchs_in_float64(name):
    assert_close_to_pytorchs_in_float64(name, 1e-3 if name == "resnet18" else 1e-4)


def in_ranks(ranks, *arguments, python=sys.executable, isa=None):
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={ranks}"]
    env = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"} | (isa_environment(isa) if isa else {})
    return run_python(*launch, *arguments, env=env, python=python, cwd=HERE)


def digests(ranks, arguments, **options):
    """By the work and the group."""
    found = {}
    for line in in_ranks(ranks, "train_split.py", *arguments, **options).splitlines():
        if line.startswith("digest "):
            _, argument, digest = line.split()
            found.setdefault((argument.split(":")[0], *argument.split(":")[2:]), set()).add(digest)
    assert found
    return found


def test_three_ranks_give_the_digest_of_one_process_and_fail_together():
    names = ["sharing", "batch_norms", "neighbours"]
    expected = {(name,): {train(name, 8)} for name in names} | {("sharing", "2"): {train("sharing", 8, 2)}}
    assert digests(3, [*(f"{name}:2" for name in names), "sharing:2:2"]) == expected
    assert in_ranks(2, "ranks_fail.py").split() == ["passed"] * 2


@pytest.mark.slow
@pytest.mark.parametrize("names", ["distilbert", "gpt2 llama bert t5", "resnet18", "graphsage gat"])
def test_one_digest_for_any_ranks_micro_batch_and_isa(names, request):
    python = request.getfixturevalue("oldest_python") if "graphsage" in names else sys.executable
    first, second = (sb.usable_isas() * 2)[:2]
    runs = [
        digests(ranks, [f"{name}:{micro}" for name in names.split()], python=python, isa=isa)
        for ranks, micro, isa in [(1, 8, first), (1, 3, second), (2, 1, first), (3, 2, second)]
    ]
    assert all(len(each) == 1 for each in runs[0].values())
    assert runs[1:] == [runs[0]] * 3


@pytest.mark.parametrize("smoothing", [0, 0.1])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("is_flat", [False, True])
def test_a_loss_over_tokens_divides_by_their_global_count(smoothing, is_weighted, is_flat):
    x, plain = drawn("x", 5, 6, 4), nn.Linear(4, 3)
    labels = split_works.integers(3, 5, 6).masked_fill(torch.arange(6) >= torch.tensor([[6], [2], [0], [5], [3]]), -100)
    weight = torch.tensor([0.3, 1.1, 2.7]) if is_weighted else None
    tokens = labels[labels >= 0].bincount() if is_weighted else int((labels >= 0).sum())

    def loss(layer, ids):
        y, wanted = layer(x[ids]), labels[ids]
        y, wanted = (y.flatten(0, 1), wanted.flatten()) if is_flat else (y.mT, wanted)
        return F.cross_entropy(y, wanted, weight, label_smoothing=smoothing)

    expected, gradients = loss(plain, torch.arange(5)), []
    for parts in ([5], [2, 0, 3], [1] * 5):
        layer, total = copy.deepcopy(plain), 0
        for ids in torch.arange(5).split(parts):
            with sbt.invariant(), sbt.batch(ids, 5, 0, tokens=tokens):
                part = loss(layer, ids)
            part.backward()
            total += part.detach()
        torch.testing.assert_close(total, expected)
        gradients.append(bits(layer.weight.grad))
    assert len(set(gradients)) == 1
    torch.testing.assert_close(layer.weight.grad, torch.autograd.grad(expected, plain.weight)[0])


def test_what_batch_is_told_is_checked():
    x, labels = torch.ones(4, 3), torch.tensor([0, 1, -100, 2])
    with sbt.invariant():
        with pytest.raises(sbt.UnsupportedError, match="as tokens"), sbt.batch([0, 1], 4, 0):
            F.cross_entropy(x, labels)
        with pytest.raises(ValueError, match="tokens counts 4"), sbt.batch([0, 1], 2, 0, tokens=4):
            F.cross_entropy(x, labels)
        with pytest.raises(sbt.UnsupportedError, match="in each class"), sbt.batch([0, 1], 4, 0, tokens=9):
            F.cross_entropy(x, labels, x[0])
        with (
            pytest.raises(sbt.UnsupportedError, match="several kinds"),
            sbt.batch([0, 1], 2, 0, rows=[[0, 0, 0, 1], [0, 1, 1, 1]]),
        ):
            F.dropout(x)
    for message, options in [
        ("none may be negative", {"tokens": -1}),
        ("rows holds 2", {"rows": [0, 2]}),
        ("multiples of their group of 2", {"group": 2, "first_sample": 1}),
        ("multiples of their group of 3", {"group": 3}),
        ("first_sample is 7", {"group": 1, "first_sample": 7}),
        ("either rows or group", {"group": 1, "rows": [0, 1]}),
    ]:
        with pytest.raises(ValueError, match=message), sbt.batch([0, 1], 8, 0, **options):
            pass


def test_dropout_follows_the_node_in_any_order_of_rows():
    def mask(ids, rows):
        with sbt.invariant(), sbt.batch(ids, 9, 0, rows=rows):
            return F.dropout(torch.ones(len(rows), 64))

    whole = mask([4, 7], [0, 1, 0, 1, 1])
    assert bits(mask([7], [0, 0, 0])) == bits(whole[[1, 3, 4]])
    assert len(set(map(bits, whole))) == 5
    with sbt.invariant(), sbt.batch([7], 9, 0):
        assert bits(F.dropout(torch.ones(1, 3, 64))[0]) == bits(whole[[1, 3, 4]])


@pytest.mark.parametrize("is_time_major", [False, True])
def test_ordered_sums_have_the_bits_of_the_accumulator(is_time_major):
    x, dy, layer = drawn("x", 6, 300, 5), drawn("dy", 6, 300, 4), nn.Linear(5, 4)
    axis = int(is_time_major)
    for first, end in ((0, 4), (4, 6)):
        with sbt.invariant(), sbt.batch(range(first, end), 6, 0, axis=axis, group=2, first_sample=first):
            layer(x[first:end].transpose(0, axis)).backward(dy[first:end].transpose(0, axis))
    expected = sb.GradientAccumulator((4, 5), group=2)
    expected.add_outer_products(dy, x)
    assert bits(layer.weight.grad) == bits(expected.round())
    layer.zero_grad()
    with pytest.raises(ValueError, match="more than once"), sbt.invariant(), sbt.batch(range(6), 6, 0, group=2):
        (layer(x) + layer(x)).sum().backward()


def test_an_accumulator_of_an_embedding_holds_the_rows_in_use():
    indices, dy = split_works.integers(50000, 8, 16).numpy(), drawn("dy", 8, 16, 256).numpy()
    expected = np.zeros((50000, 256))
    np.add.at(expected, indices, dy)
    for group in (None, 4):
        sums, other = (sb.GradientAccumulator((50000, 256), torch.float32, group=group) for _ in range(2))
        sums.add_rows(indices[4:], dy[4:], first_sample=4)
        other.add_rows(indices[:4], dy[:4])
        sums.merge(other)
        assert sums.nbytes < 50000 * 256 // 2
        assert bits(sums.round()) == bits(expected.astype(np.float32))
    with pytest.raises(TypeError, match="float16"):
        sb.GradientAccumulator((1, 1), np.float16)
    with pytest.raises(ValueError, match="must have rows and columns"):
        sb.GradientAccumulator(4)
    with pytest.raises(ValueError, match="indices has the shape"):
        sums.add_rows(indices.T, dy)


def test_a_nan_in_one_element_leaves_the_others_exact_and_a_failed_pass_does_no_harm():
    layer = nn.Linear(2, 1, bias=False)
    for row in ([2.0**60, torch.nan], [1, 1], None, [-(2.0**60), 1]):
        x = torch.tensor([row or [5, 5]], dtype=torch.float32, requires_grad=True)
        with sbt.invariant():
            y = layer(x * 1)
        if row is None:
            y.grad_fn.register_hook(lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError) if row is None else warnings.catch_warnings():
            y.sum().backward()
    assert bits(layer.weight.grad) == bits(torch.tensor([[1, torch.nan]]))


def test_the_sums_of_a_model_take_a_few_limbs_for_each_weight():
    layer = nn.Linear(512, 512)
    for _ in range(3):
        with sbt.invariant():
            layer(drawn("x", 64, 512)).square().mean().backward()
    assert 8 < sbt.accumulator_bytes(layer) / 512**2 < 32


def test_an_optimiser_on_pytorchs_kernels_is_warned_of():
    layer = nn.Linear(2, 2)
    with sbt.invariant():
        layer(torch.ones(3, 2)).sum().backward()
    optimizer = torch.optim.SGD(layer.parameters())
    with warnings.catch_warnings(action="error"):
        sbt.optim.SGD(layer.parameters()).step()
        with sbt.invariant():
            optimizer.step()
    with pytest.warns(sbt.PatternWarning, match="SGD steps on PyTorch's own kernels"):
        optimizer.step()


def test_step_logs_name_the_first_step_and_parameter_that_differ(tmp_path):
    def run(name, odd_step=None, steps=range(4)):
        model = split_works.made(lambda: nn.ModuleDict({'é"\\n': nn.Linear(3, 3), "head": nn.Linear(3, 1)}))
        optimizer = sbt.optim.SGD(model.parameters(), 0.1)
        sbt.StepLog(tmp_path / name, model, optimizer, first_step=steps[0])
        for step in steps:
            optimizer.zero_grad()
            with sbt.invariant():
                model["head"](model['é"\\n'](drawn("x", 4, 3))).sum().backward()
            model['é"\\n'].bias.grad[0] += step == odd_step
            optimizer.step()
        return tmp_path / name

    first = run("first")
    assert sbt.first_difference(first, run("same")) is None
    found = sbt.first_difference(first, run("odd", 2))
    assert found[:3] == (2, 'é"\\n.bias', "gradient")
    assert "in step 2" in str(found)
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbf" + first.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert sbt.first_difference(first, tmp_path / "saved") is None
    with pytest.raises(FileExistsError):
        run("first")
    with pytest.raises(ValueError, match="no step in common"):
        sbt.first_difference(first, run("later", steps=range(7, 8)))
    (tmp_path / "cut").write_bytes(first.read_bytes()[:-9])
    with pytest.raises(ValueError, match="line 4"):
        sbt.first_difference(first, tmp_path / "cut")
