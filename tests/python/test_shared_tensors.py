"""Computed tensors that all samples share, and terms that belong to no sample."""

import gc
import weakref
from fractions import Fraction

import pytest
import torch
from split_works import drawn
from support import bits
from torch import nn
from torch.nn import functional as F

from samebits.torch import PatternWarning, UnsupportedError, batch, invariant, once, optim

X = drawn("x", 7, 3)
SPLITS = [[7], [3, 0, 4], [1] * 7]


def gradient(loss, parts, dtype=torch.float32):
    """`loss(x, w)` is a sum over the rows of `x`."""
    w = nn.Parameter(drawn("w", 3, 3).to(dtype))
    for ids in torch.arange(7).split(parts):
        with invariant(), batch(ids, 7, 0):
            value = loss(X[ids].to(dtype), w)
        value.backward()
    return w.grad


def assigned(z, *values):
    for place, value in enumerate(values):
        z[:, place] = value
    return z


SHARING = {
    "a scale": lambda x, w: x * w[0].exp(),
    "a number": lambda x, w: x * w[0, 0].exp() + x / w[0, 0].exp(),
    "a row of a table": lambda x, w: x + F.embedding(torch.tensor([0]), w),
    "a row with two uses": lambda x, w: (x + (row := w[[1]].tanh())) * row * row.exp(),
    "a row and a scale": lambda x, w: x * (w[[1]] * w[0].exp()),
    "an expanded row": lambda x, w: w[0].tanh().expand(len(x), 3) * x,
    "linear": lambda x, w: F.linear(x, w * 2, w[0].sin()) @ w,
    "a normalised weight": lambda x, w: x @ F.normalize(w).T @ (w / w.norm()),
    "a weight over its mean": lambda x, w: x @ (w - w.mean()),
    "weight_norm": lambda x, w: F.linear(x, torch._weight_norm(w, w[:, :1], 0)),
    "a weight on the left": lambda x, w: (w.tanh() @ F.linear(x, w).T).T,
    "einsum": lambda x, w: torch.einsum("oi,bi->bo", w * X[:3].to(x.dtype), x),
    "tensordot": lambda x, w: torch.tensordot(x, w.exp(), 1),
    "equal values": lambda x, w: (
        x * (0 * w[0].detach() + w[0] - w[0].detach()).exp() + x.sin() * (w[1] - w[1].detach()).exp()
    ),
    "indexing": lambda x, w: (w * 2).sin()[(x[:, 0] > 0).long()] * x,
    "where": lambda x, w: torch.where(x > 0, w[0], x),
    "where, with a row": lambda x, w: torch.where(x > 0, w[:1], x),
    "a prompt": lambda x, w: (
        F.linear(F.embedding(torch.arange(2), w), w).tanh()[None].repeat(len(x), 1, 1) * x[:, None]
    ),
    "a grid of positions": lambda x, w: (w[[0, 1]][:, None] * w[[1, 2]][None]).sin().view(1, 4, 3) * x[:, None],
    "a list": lambda x, w: torch.stack([w[0].tanh()] * len(x)) * x if len(x) else x @ w,
    "assignment": lambda x, w: assigned(F.linear(x, w)[:, None].repeat(1, 3, 1), w[0] * 2, w[1]) * x[:, None],
    "maximum": lambda x, w: torch.maximum(x, w[0]),
    "clamp": lambda x, w: x.clamp(max=w[0, 0].exp()),
    "atan2": lambda x, w: torch.atan2(x, w[:1].exp()),
    "convolution": lambda x, w: F.conv1d(x[..., None], (w * 2)[..., None]),
    "gru": lambda x, w: torch.gru_cell(x, x[:, :1], w * 2, w[:, :1]),
    "layer_norm": lambda x, w: F.layer_norm(x, (3,), w[0].exp()),
    "data of a parameter's shape": lambda x, w: F.linear(x * w[:1], w).softmax(1)[:, 0],
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", SHARING)
def test_any_split_gives_one_gradient_which_is_close_to_pytorchs(name, dtype):
    def loss(x, w):
        return SHARING[name](x, w).sin().sum()

    first, *others = (gradient(loss, parts, dtype) for parts in SPLITS)
    assert [bits(each) for each in others] == [bits(first)] * len(others)
    w = drawn("w", 3, 3).double().requires_grad_()
    torch.testing.assert_close(first, torch.autograd.grad(loss(X.double(), w), w)[0].to(dtype), rtol=1e-4, atol=1e-5)
    w = nn.Parameter(w.detach().to(dtype))
    with invariant():
        value = loss(X.to(dtype), w)
    torch.testing.assert_close(torch.autograd.grad(value, w)[0], first, rtol=1e-4, atol=1e-5)
    assert w.grad is None


def test_the_sum_is_rounded_once_and_only_then_goes_on():
    terms = [2.0**60, 1 + 2.0**-23, -(2.0**60), 2.0**-24, 2.0**-40]
    log_scale = nn.Parameter(torch.tensor(0.3))
    for term in terms:
        with invariant():
            (torch.tensor([term]) * (scale := log_scale.exp())).sum().backward()
    assert bits(log_scale.grad) == bits(torch.tensor(float(sum(map(Fraction, terms)))) * scale)


def test_a_shared_tensor_that_follows_the_micro_batch_is_refused():
    with pytest.raises(UnsupportedError, match="differs from one micro-batch to the next"):
        gradient(lambda x, w: (x[:, : len(x) - 1] * w[0, : len(x) - 1].exp()).sum(), [3, 4])
    with pytest.raises(UnsupportedError, match="differs from one micro-batch to the next"):
        gradient(lambda x, w: ((h := F.linear(x, w)) @ h.tanh().T).sum(), [3, 3, 1])


def test_a_watched_shared_tensor_is_refused_and_one_that_is_asked_for_has_its_gradient():
    w = nn.Parameter(torch.zeros(3))
    with invariant():
        loss = (X * (scale := w.exp())).sum()
    torch.testing.assert_close(torch.autograd.grad(loss, [scale, w], retain_graph=True), (X.sum(0), X.sum(0)))
    scale.retain_grad()
    with pytest.raises(UnsupportedError, match="retain_grad"):
        loss.backward()


def test_nothing_keeps_a_shared_tensors_graph_or_parameter_alive():
    w = nn.Parameter(torch.ones(3, 3))
    with invariant():
        ((X + w[[0]].exp()) @ w.exp()).sum().backward()
    alive = weakref.ref(w)
    del w
    gc.collect()
    assert alive() is None


PENALTIES = [
    lambda w: 0.1 * (w**2).sum(),
    lambda w: w.norm(),
    lambda w: w[0, 0],
    lambda w: w.abs().mean(),
    lambda w: F.mse_loss(w, X[:3]),
]


@pytest.mark.parametrize("penalty", PENALTIES)
def test_a_penalty_counts_once_or_is_refused(penalty):
    def loss(x, w):
        return F.linear(x, w).square().sum()

    with pytest.raises(UnsupportedError, match=r"samebits\.torch\.once"):
        gradient(lambda x, w: loss(x, w) + penalty(w), [3, 4])
    first, *others = (gradient(lambda x, w: loss(x, w) + once(penalty(w)), parts) for parts in SPLITS)
    assert [bits(each) for each in others] == [bits(first)] * len(others)
    torch.testing.assert_close(first, gradient(lambda x, w: loss(x, w) + penalty(w), [7]))
    in_one_part = gradient(lambda x, w: loss(x, w) + (penalty(w) if len(x) == 3 else 0), [3, 4])
    torch.testing.assert_close(first, in_one_part)


def test_once_needs_the_block():
    with pytest.raises(RuntimeError, match="invariant"):
        once(torch.ones((), requires_grad=True))


def mean_loss(x, w):
    return F.mse_loss(F.linear(x, w), x)


@pytest.mark.parametrize(
    ("parts", "loss"),
    [
        ([1] * 7, lambda x, w: mean_loss(x, w) + w[0] @ w[1]),
        ([3, 4], lambda x, w: torch.stack([mean_loss(x, w), w.abs().max()]).sum()),
        ([3, 4], lambda x, w: (torch.stack([mean_loss(x, w)] * 2) + w[0, :2]).sum()),
        ([2, 5], lambda x, w: mean_loss(x, w) + (w @ X[:3].T).square().sum()),
    ],
)
def test_other_forms_of_a_penalty_are_refused_too(parts, loss):
    with pytest.raises(UnsupportedError, match="once for each micro-batch"):
        gradient(loss, parts)


def test_once_with_two_factors_is_refused_and_a_weighted_loss_is_warned_of():
    with pytest.raises(UnsupportedError, match="another factor"):
        gradient(lambda x, w: mean_loss(x, w) + len(x) * once(w.norm()), [3, 4])
    with pytest.warns(PatternWarning, match="a learned weight on a loss"):
        gradient(lambda x, w: mean_loss(x, w) * w[0, 0].exp(), [3, 4])
    with pytest.warns(PatternWarning, match="is indexed"):
        gradient(lambda x, w: (F.linear(X[:3], w)[torch.arange(2)] * x[:2]).sum(), [2, 5])


def test_a_gradient_of_zeros_starts_again_after_zero_grad():
    a, b = nn.Parameter(torch.ones(3, 3)), nn.Parameter(torch.zeros(3, 3))
    optimizer = optim.SGD([a, b])
    for _ in range(2):
        optimizer.zero_grad(set_to_none=False)
        for ids in torch.arange(7).split(4):
            with invariant(), batch(ids, 7, 0):
                (X[ids] @ (b @ a)).sum().backward()
        optimizer.step()
    assert a.grad.any()
