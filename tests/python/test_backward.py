"""How gradients reach `.grad`, and the backward passes that must be refused."""

import copy
import io
from fractions import Fraction

import pytest
import torch
from operations import OPERATIONS, Parameters
from support import bits
from torch import nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

import samebits as sb
from samebits.torch import PatternWarning, UnsupportedError, UnsupportedWarning, batch, freeze, invariant


def test_a_gradient_is_the_real_sum_rounded_once_until_it_is_cleared():
    x = torch.tensor([[1 + 2.0**-23], [2.0**60], [-1.0], [-(2.0**60)]])
    layer = nn.Linear(1, 1)

    def accumulate(rows):
        for row in rows:
            with invariant():
                layer(row).backward(row.abs())
        return layer.weight.grad.item()

    exact = float(torch.tensor(float(sum(Fraction(v) * abs(Fraction(v)) for v in x.flatten().tolist()))))
    assert accumulate(x) == exact != 0
    for clear in (layer.zero_grad, lambda: layer.zero_grad(set_to_none=False), lambda: layer.weight.grad.data.zero_()):
        clear()
        assert accumulate(x) == exact
    layer.weight.grad.fill_(5)
    assert accumulate(x[2:3]) == 4


def test_autograd_grad_leaves_the_accumulator_alone():
    layer, x = nn.Linear(3, 2), torch.randn(4, 3)
    with invariant():
        loss = layer(x).square().sum()
    (alone,) = torch.autograd.grad(loss, layer.weight, retain_graph=True)
    assert layer.weight.grad is None
    loss.backward()
    assert bits(layer.weight.grad) == bits(alone)
    with pytest.raises(RuntimeError, match="second time"):
        loss.backward()
    torch.save(copy.deepcopy(layer), io.BytesIO())


@pytest.mark.parametrize(
    "loss",
    [
        lambda y, t: F.cross_entropy(y, t),
        lambda y, t: F.nll_loss(y.log_softmax(1), t),
        lambda y, t: F.cross_entropy(y.unflatten(1, (3, 2)), torch.stack([t, t], 1)),
        lambda y, t: F.mse_loss(y, t[:, None].expand(-1, 6).double()),
        lambda y, t: (y - t[:, None]).abs().mean(),
        lambda y, t: F.cross_entropy(y, t, label_smoothing=0.1),
        lambda y, t: F.cross_entropy(y, F.one_hot(t, 6).double()),
        lambda y, t: F.l1_loss(y[:, 0], t.double()),
        lambda y, t: F.huber_loss(y[:, 0], t.double()),
        lambda y, t: F.binary_cross_entropy_with_logits(y, F.one_hot(t, 6).double()),
    ],
)
def test_a_mean_loss_divides_by_the_global_count(loss):
    x, targets = torch.randn(7, 4).double(), torch.arange(7) % 3
    plain = nn.Linear(4, 6).double()
    gradients = []
    expected = loss(plain(x), targets)
    for parts in ([7], [3, 0, 4]):
        layer, total = copy.deepcopy(plain), 0
        for ids in torch.arange(7).split(parts):
            with invariant(), batch(ids, 7, 0):
                part = loss(layer(x[ids]), targets[ids])
            part.backward()
            total += part.detach()
        torch.testing.assert_close(total, expected)
        gradients.append(layer.weight.grad)
    assert bits(gradients[0]) == bits(gradients[1])
    torch.testing.assert_close(gradients[0], torch.autograd.grad(expected, plain.weight)[0])


def test_dropout_belongs_to_the_sample_and_the_layer():
    def masks(ids, epoch=0, seed=0, axis=0):
        x = torch.ones(len(ids), 3, 40, requires_grad=True)
        with invariant(), batch(ids, 9, epoch, seed=seed, axis=axis):
            both = [F.dropout(x.transpose(0, axis), 0.25).transpose(0, axis) for _ in range(2)]
        both[1].sum().backward()
        assert bits(x.grad) == bits(both[1])
        return torch.stack(both, 1)

    whole = masks([5, 2, 8])
    assert bits(masks([8, 5])) == bits(whole[[2, 0]])
    assert bits(masks([5, 2, 8], axis=1)) == bits(whole)
    others = [whole[0, 0], whole[0, 1], whole[1, 0], masks([5], epoch=1)[0, 0], masks([5], seed=1)[0, 0]]
    assert len(set(map(bits, others))) == len(others)
    with pytest.raises(UnsupportedError, match="does not have the batch's 2 samples"), invariant(), batch([1, 2], 2, 0):
        F.dropout(torch.ones(4, 2))


def test_dropout_inside_a_gru_and_attention_belongs_to_the_sample():
    model = nn.ModuleList([nn.GRU(4, 4, 2, dropout=0.5), nn.TransformerEncoderLayer(4, 2, 8, 0.5)])
    x = torch.randn(5, 3, 4)

    def run(ids):
        with invariant(), batch(ids, 3, 0, axis=1):
            return model[1](model[0](x[:, ids])[0])

    whole = run([0, 1, 2])
    assert bits(run([2])) == bits(whole[:, 2:])
    model.eval()
    assert bits(run([2])) != bits(whole[:, 2:])


def test_random_numbers_in_a_batch_belong_to_the_samples_whatever_their_padding():
    attention = nn.MultiheadAttention(4, 2, dropout=0.5, batch_first=True)
    x = torch.randn(4, 4, 4)

    def run(ids, steps):
        own, hidden = x[ids, :steps], (torch.arange(steps) >= 3).expand(len(ids), -1)
        with invariant(), batch(ids, 4, 0):
            attended = [attention(own, own, own, hidden, need_weights=need)[0] for need in (True, False)]
            return torch.stack([*attended, torch.randn_like(own), torch.rand(own.shape), F.dropout1d(own)], 1)[:, :, :3]

    assert bits(run([3, 1], 3)) == bits(run([0, 1, 2, 3], 4)[[3, 1]])
    for refused in (lambda: torch.randint(9, (1,)), lambda: torch.rand(())):
        with pytest.raises(UnsupportedError), invariant(), batch([0], 1, 0):
            refused()


def test_a_mean_over_the_samples_is_global_or_refused():
    x = torch.full((1, 1), 3.0, requires_grad=True)
    with invariant(), batch([5], 9, 0):
        assert F.mse_loss(x.squeeze(), torch.zeros(())) == 1
        for refused in (lambda: x.squeeze().mean(), lambda: x.mean(0)):
            with pytest.raises(UnsupportedError, match="a mean over the samples"):
                refused()


def test_a_view_of_a_leaf_has_its_own_gradient_where_that_is_asked_for():
    x = torch.ones(4, requires_grad=True)
    with invariant():
        view = x[:, None]
        loss = (view * X).sum()
    assert torch.autograd.grad(loss, view, retain_graph=True)[0].tolist() == [[3]] * 4
    view.register_hook(lambda g: 2 * g)
    loss.backward()
    assert x.grad.tolist() == [6] * 4


def test_a_frozen_model_can_still_be_trained_and_watched():
    layer = freeze(nn.Linear(3, 2))
    seen = []
    layer.register_full_backward_hook(lambda *given: seen.append(given))
    with invariant():
        layer(X.clone().requires_grad_()).sum().backward()
    with pytest.warns(PatternWarning, match="PyTorch's own kernels"):
        torch.optim.Adam(layer.parameters(), fused=True).step()
    with invariant():
        assert bits(layer(X)) == bits(sb.linear(X, layer.weight, layer.bias))
    assert len(seen) == 1


class Doubled(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return 2 * x

    @staticmethod
    def backward(ctx, g):
        return 2 * g


W = nn.Parameter(torch.ones(3, 3))
X = torch.ones(4, 3)


each_refused_backward_pass = pytest.mark.parametrize(
    ("message", "forward"),
    [
        ("more than two axes", lambda: X[None] @ W[None]),
        ("more than two axes", lambda: X[None] @ (W @ W).tanh()[None]),
        ("computed from the samples", lambda: (h := F.linear(X, W)) - h[:1].exp()),
        ("fill", lambda: torch.empty_like(X).fill_(W[0, 0])),
        ("unfold", lambda: W.unfold(0, 2, 1)),
        ("as_strided", lambda: W.as_strided((4, 3), (0, 1))),
        ("Mm", lambda: torch.ops.aten.mm(X[:3], W)),
        ("prelu", lambda: F.prelu(X, W[0])),
        ("embedding", lambda: F.embedding(torch.tensor([0, 0]), W, scale_grad_by_freq=True)),
        ("custom function Doubled", lambda: Doubled.apply(W)),
    ],
)


@each_refused_backward_pass
def test_a_backward_pass_that_is_not_reproducible_raises_outside_the_block_too(message, forward):
    with invariant():
        y = forward()
    with pytest.raises(UnsupportedError, match=message):
        y.backward(torch.ones_like(y))


@each_refused_backward_pass
def test_without_strict_it_warns_and_gives_pytorchs_gradient(message, forward):
    with invariant(strict=False):
        y = forward()
    with pytest.warns(UnsupportedWarning, match=message):
        found = torch.autograd.grad(y, W, torch.ones_like(y))
    torch.testing.assert_close(found, torch.autograd.grad(forward(), W, torch.ones_like(y)))


@pytest.mark.filterwarnings("ignore::samebits.torch.UnsupportedWarning")
@pytest.mark.parametrize("name", OPERATIONS)
def test_without_strict_a_gradient_has_a_gradient(name):
    def penalty_gradient(block):
        with block:
            y = OPERATIONS[name](x, p)
        (slope,) = torch.autograd.grad(y, x, y.detach().cos(), create_graph=True)
        return torch.autograd.grad((slope.square().sum() + x.sum()), [x, *p.parameters()], materialize_grads=True)

    p, x = Parameters().double(), torch.randn(3, 5, 8, dtype=torch.float64, requires_grad=True)
    torch.testing.assert_close(
        penalty_gradient(invariant(strict=False)), penalty_gradient(sdpa_kernel(SDPBackend.MATH))
    )


def test_autograds_own_nodes_run_on_the_table_and_leave_no_mode_behind():
    x = torch.linspace(-1, 1, 300, requires_grad=True)
    with invariant():
        y = F.softplus(x)
    y.sum().backward()
    assert bits(x.grad) == bits(sb.sigmoid(x))
    X.i0()


def test_statistics_and_means_of_a_part_of_the_batch_are_refused():
    labels = torch.tensor([0, 1, 2, 0])
    with invariant(), batch([0, 1, 2, 3], 8, 0):
        with pytest.raises(UnsupportedError, match="batch_norm in training"):
            nn.BatchNorm1d(3)(X)
        with pytest.raises(UnsupportedError, match="class weights"):
            F.cross_entropy(X, labels, X[0])
        loss = F.linear(X, W).nanmean()
    with pytest.raises(UnsupportedError, match="nanmean"):
        loss.backward()


def test_what_would_spoil_an_exact_gradient_is_refused():
    w = nn.Parameter(torch.ones(3))
    with invariant():
        y = X * 2
        loss = (y * w).sum()
    with pytest.raises(UnsupportedError, match="create_graph"):
        torch.autograd.grad(loss, w, create_graph=True)
    w.register_hook(lambda g: g.clamp(-1, 1))
    with pytest.raises(UnsupportedError, match="register_hook"):
        loss.backward(retain_graph=True)
    y += 1
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with pytest.raises(UnsupportedError, match="checkpointing"), invariant():
        checkpoint(F.linear, X, W, use_reentrant=False)
    with pytest.raises(ValueError, match="target holds 3"), invariant():
        F.cross_entropy(X, torch.tensor([0, 1, 2, 3]))
