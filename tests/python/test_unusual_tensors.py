"""A tensor that is more than its storage, and a call that PyTorch would rewrite, is honoured or refused."""

import contextlib

import pytest
import torch
from support import bits
from torch.autograd import forward_ad
from torch.nn import functional as F
from torch.nn.attention.bias import causal_lower_right, causal_upper_left
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only
from torch.utils.flop_counter import FlopCounterMode

import samebits as sb
from samebits.torch import UnsupportedError, UnsupportedWarning, disable, enable, invariant

X, W, Q = torch.randn(4, 300), torch.randn(2, 300), torch.randn(1, 2, 3, 8)


class Halved(torch.Tensor):
    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunctionSubclass():
            out = func(*args, **(kwargs or {}))
            return out / 2 if func is F.linear else out


class Scaled(torch.Tensor):
    """Its values are twice its storage."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, stored):
        made = torch.Tensor._make_subclass(cls, stored)
        made.stored = stored
        return made

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        args, kwargs = tree_map_only(Scaled, lambda x: x.stored * 2, (args, kwargs or {}))
        return func(*args, **kwargs)


class Negating(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        out = func(*args, **(kwargs or {}))
        return -out if func is F.linear else out


def under(mode, work):
    with mode:
        return work()


def counted():
    with FlopCounterMode(display=False) as counter:
        F.linear(X, W)
    return counter.get_total_flops()


def tangent():
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(F.linear(forward_ad.make_dual(X, X), W).tanh()).tangent


CALLS = {
    "causal_upper_left": lambda: F.scaled_dot_product_attention(Q, Q, Q, causal_upper_left(3, 3)),
    "causal_lower_right": lambda: F.scaled_dot_product_attention(Q[:, :, 1:], Q, Q, causal_lower_right(2, 3)),
    "an override of functions": lambda: F.linear(X, W.as_subclass(Halved), None),
    "an override of operators": lambda: (F.linear(X, Scaled(W), None), Scaled(W).sum(), torch.cat([X, Scaled(W)])),
    "a subclass stays one": lambda: type(X.as_subclass(type("Tagged", (torch.Tensor,), {})).exp()).__name__ == "Tagged",
    "a lazy negation": lambda: (
        F.linear(torch._neg_view(X), W, None),
        torch._neg_view(X).exp(),
        X.cfloat().conj().imag + 1,
    ),
    "a lazy zero": lambda: torch._efficientzerotensor(4, 300) + X.exp(),
    "vmap": lambda: torch.vmap(lambda row: F.layer_norm(F.linear(row, W) * 2, (2,)))(X),
    "a forward derivative": tangent,
    "functionalize": lambda: torch.func.functionalize(lambda x: x.clone().mul_(2).exp())(X / 4),
    "a function mode": lambda: under(Negating(), lambda: F.linear(X, W, None)),
    "a dispatch mode": counted,
    "func.grad": lambda: torch.func.grad(lambda x: F.linear(x, W).tanh().sum())(X / 20),
    "the meta device": lambda: under(torch.device("meta"), lambda: torch.nn.Linear(3, 2)(torch.randn(4, 3)).shape),
    "a scalar first": lambda: (X.clone().add_(0.5, X), X.clone().addcmul_(0.5, X, X)),
    "a negative correction": lambda: (X.var(correction=-1), X.std(correction=-1)),
    "an out of another shape": lambda: torch.addcmul(X, X, X, out=torch.empty(0, dtype=torch.float64)),
}
REFUSED = {
    "a sparse tensor": lambda: (X.relu().to_sparse() @ W.T, (X.relu().to_sparse_csr() * 2).to_dense()),
    "oneDNN's layout": lambda: X.to_mkldnn().tanh().to_dense(),
    "a nested tensor": lambda: F.linear(torch.nested.nested_tensor([X, X[:2]]), W, W[:, 0].clone()).to_padded_tensor(0),
    "a negative epsilon": lambda: F.layer_norm(X * 9, (300,), eps=-0.5),
}
if hasattr(torch.jit, "trace"):
    CALLS["a trace"] = lambda: torch.jit.trace(lambda x: F.linear(x, W, None), X * 0, check_trace=False)(X)


@contextlib.contextmanager
def enabled_with(**settings):
    enable(**settings)
    try:
        yield
    finally:
        disable()


def assert_all_close(calls, block, subtests):
    expected = {name: call() for name, call in calls.items()}
    with block:
        for name, call in calls.items():
            with subtests.test(name):
                torch.testing.assert_close(call(), expected[name], atol=1e-4, rtol=1e-5)


@pytest.mark.filterwarnings("ignore:This overload", "ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("entry", [invariant, enabled_with])
def test_it_is_honoured(entry, subtests):
    assert_all_close(CALLS, entry(), subtests)


@pytest.mark.filterwarnings("ignore:.*(beta|prototype) sta")
@pytest.mark.parametrize("entry", [invariant, enabled_with])
def test_it_is_refused_and_runs_without_strict(entry, subtests):
    with entry():
        for name, call in REFUSED.items():
            with subtests.test(name), pytest.raises(UnsupportedError):
                call()
    with pytest.warns(UnsupportedWarning):
        assert_all_close(REFUSED, entry(strict=False), subtests)


def test_a_mode_around_the_block_is_honoured_too():
    with Negating(), FlopCounterMode(display=False) as counter, invariant():
        found = F.linear(X, W, None)
    assert counter.get_total_flops() == 2 * 4 * 2 * 300
    assert bits(found) == bits(-sb.linear(X, W))


def test_the_arithmetic_of_a_subclass_is_ours():
    with invariant():
        found = F.linear(X, W.as_subclass(Halved)), F.linear(X.view(2, 2, 300).transpose(0, 1), Scaled(W), W[:, 0])
    assert bits(found[0]) == bits(sb.linear(X, W) / 2)
    assert bits(found[1].transpose(0, 1).flatten(0, 1)) == bits(sb.linear(X, W * 2, W[:, 0]))


def test_the_backward_passes_beneath_a_transform_are_ours_or_refused():
    x, layer = X[0].clone().requires_grad_(), torch.nn.Linear(300, 2)
    with invariant():
        second = torch.vmap(torch.func.grad(torch.func.grad(lambda x: x.sin())))(X[0])
        waves, products = torch.vmap(torch.sin)(x), torch.vmap(layer)(X)
    waves.backward(torch.ones(300))
    assert [bits(second), bits(x.grad)] == [bits(-sb.sin(X[0])), bits(sb.cos(X[0]))]
    with pytest.raises(UnsupportedError, match="a sum over the samples"):
        products.backward(torch.ones(4, 2))
