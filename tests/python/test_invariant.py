"""What `invariant()` promises beyond each operation's bits."""

import threading

import pytest
import torch
from first_case import is_invariant
from support import HERE, bits, run_python
from torch import nn
from torch.nn import functional as F

import samebits as sb
from samebits.torch import UnsupportedError, UnsupportedWarning, check, freeze, invariant


@pytest.mark.parametrize(("hidden", "steps"), [(2, 1), (2, 10), (256, 1), (256, 10)])
def test_a_gru_and_a_linear_layer_are_batch_invariant(hidden, steps):
    assert is_invariant(hidden, steps)


@pytest.mark.skipif(not (torch.cuda.is_available() and sb.has_cuda), reason="needs a GPU, and a build with nvcc")
def test_a_gpu_gives_the_same_bits():
    assert run_python(HERE / "first_case.py", "cuda") == run_python(HERE / "first_case.py")


def test_the_matmul_family_has_one_order():
    x, w = torch.randn(9, 700), torch.randn(700, 5)
    with invariant():
        whole = x @ w
        rows = [
            x[4] @ w,
            torch.mv(w.T, x[4]),
            F.linear(x[4], w.T),
            torch.einsum("i,io", x[4], w),
            torch.inner(x[4], w.T),
        ]
        elements = [torch.dot(x[4], w[:, 2]), x[4] @ w[:, 2], x[4].inner(w[:, 2]), torch.einsum("i,i->", x[4], w[:, 2])]
        into = torch.matmul(x, w, out=torch.empty(0))
    assert bits(whole) == bits(into) == bits(sb.matmul(x, w))
    assert {bits(row) for row in rows} == {bits(whole[4])}
    assert {bits(element) for element in elements} == {bits(whole[4, 2])}


def test_masks_that_hide_nothing_change_no_bit():
    q, k, v = torch.randn(3, 2, 4, 40, 16)
    with invariant():
        masks = (None, torch.ones(40, 40, dtype=torch.bool), torch.zeros(2, 1, 1, 40))
        assert len({bits(F.scaled_dot_product_attention(q, k, v, mask)) for mask in masks}) == 1


def test_an_encoder_in_eval_mode_ignores_padding():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 2).eval()
    x = torch.randn(2, 5, 8)
    with invariant(), torch.no_grad():
        padded = encoder(x, src_key_padding_mask=torch.arange(5) >= torch.tensor([[5], [3]]))
        assert bits(padded[1:, :3]) == bits(encoder(x[1:, :3]))


def test_operations_that_vary_with_the_isa_are_supplied():
    a, b = torch.rand(2, 1000)
    with invariant():
        found = [
            a.sqrt(),
            a.add(b, alpha=0.3),
            a.clone().addcmul_(b, b, value=0.3),
            a.lerp(b, 0.3),
            torch.ops.aten.sqrt(a),
        ]
        zeros = torch.maximum(torch.zeros(37), -torch.zeros(37))
    expected = [sb.sqrt(a), sb.fma(0.3, b, a), sb.fma(0.3, b * b, a), sb.lerp(a, b, 0.3), sb.sqrt(a)]
    assert list(map(bits, found)) == list(map(bits, expected))
    assert not zeros.signbit().any()


X = torch.ones(2, 3, 4)


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("sin", lambda: X.sin()),
        ("cumsum", lambda: X.cumsum(0)),
        ("conv1d", lambda: F.conv1d(X, X)),
        ("lstm", lambda: nn.LSTM(4, 2)(X)),
        ("batch_norm", lambda: nn.BatchNorm1d(3)(X)),
        ("pow", lambda: X**0.3),
        ("pow", lambda: 2**X),
        ("floor_divide", lambda: X // 2),
        ("div", lambda: X.div(2, rounding_mode="floor")),
        ("index_put", lambda: X.index_put((torch.tensor([0, 0]),), X, accumulate=True)),
        ("index_put", lambda: X.index_put((torch.tensor([0, 0]),), X)),
        ("arange", lambda: torch.arange(0, 1, 0.1)),
        ("linspace", lambda: torch.linspace(0, 1, 7)),
        ("cos", lambda: torch.arange(3).cos()),
        ("float16", lambda: X.half() + 1),
        ("bfloat16", lambda: F.linear(X.bfloat16(), X[0].bfloat16())),
        ("complex64", lambda: X.cfloat().sum()),
    ],
)
def test_any_other_operation_or_dtype_is_refused_by_name(name, call):
    with pytest.raises(UnsupportedError, match=name), invariant():
        call()


def test_without_strict_they_warn_and_are_listed():
    x = torch.rand(3, requires_grad=True)
    with pytest.warns(UnsupportedWarning) as caught, invariant(strict=False) as mode:
        y = x.sin().sin() + x**0.3
    assert len(caught) == len(mode.unsupported) == 2
    assert "sin" in mode.unsupported[0]
    assert "pow" in mode.unsupported[1]
    with pytest.warns(UnsupportedWarning, match="the backward pass of"):
        y.sum().backward()
    torch.testing.assert_close(x.grad, x.cos() * x.sin().cos() + 0.3 * x**-0.7)


def test_the_dispatch_mode_catches_what_the_function_mode_does_not_see():
    x = torch.rand(100)
    with invariant(), torch._C.DisableTorchFunction():
        root = x.sqrt()
        with pytest.raises(UnsupportedError, match="sin"):
            x.sin()
        with pytest.raises(UnsupportedError, match="with gradients"):
            x.requires_grad_().sqrt()
    assert bits(root) == bits(sb.sqrt(x))


def test_blocks_nest_end_and_belong_to_their_thread():
    elsewhere = []
    with invariant():
        with pytest.warns(UnsupportedWarning), invariant(strict=False):
            X.sin()
        with pytest.raises(UnsupportedError):
            X.sin()
        thread = threading.Thread(target=lambda: elsewhere.append(X.sin()))
        thread.start()
        thread.join()
        assert "0.3333" in repr(X / 3)
    assert torch.equal(elsewhere[0], X.sin())


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_weights_are_packed_once_after_freeze_alone(mode):
    def run():
        with mode(), invariant():
            return bits(model[1](model[0](x)[0]))

    model = nn.ModuleList([nn.GRU(5, 70, 2), nn.Linear(70, 3)])
    x = torch.randn(4, 2, 5)
    for weight in (model[0].bias_hh_l1, model[1].weight):
        before = run()
        weight.data += 1
        assert run() != before
    unfrozen = run()
    freeze(model)
    assert run() == unfrozen
    for weight in (model[0].bias_hh_l1, model[1].weight):
        before = run()
        weight.data += 1
        assert run() == before
        freeze(model)
        assert run() != before
        before = run()
        with torch.no_grad():
            weight += 1
        assert run() != before


def test_check_names_the_earliest_module_that_differs():
    class Centred(nn.Module):
        def forward(self, x):
            return x - x.mean(0)

    x = torch.randn(4, 6)
    with invariant():
        found = check(nn.Sequential(nn.Linear(6, 6), nn.Sequential(nn.Tanh(), Centred()), nn.Linear(6, 2)), x)
        assert (found.module, found.kind, found.sample) == ("1.1", "Centred", 0)
        assert str(found).startswith("1.1 (Centred) gives sample 0")
        assert check(nn.GRU(6, 3, batch_first=True), (torch.randn(4, 2, 6), torch.zeros(1, 4, 3)), axis=(0, 1)) is None
    with pytest.raises(ValueError, match="at least 2"):
        check(nn.Tanh(), x[:1])
