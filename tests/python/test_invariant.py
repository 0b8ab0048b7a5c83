"""What `invariant()` promises beyond each operation's bits."""

import threading

import pytest
import torch
import transformers.pytorch_utils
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
        ("bessel_j0", lambda: torch.special.bessel_j0(X)),
        ("bessel_j0", lambda: torch.special.bessel_j0(torch.arange(3))),
        ("fft", lambda: torch.fft.rfft(X)),
        ("svd", lambda: torch.linalg.svd(X)),
        ("polygamma", lambda: X.polygamma(3)),
        ("kaiser_window", lambda: torch.kaiser_window(5)),
        ("abs", lambda: X.cfloat().abs()),
        ("float16", lambda: X.half().uniform_()),
        ("bfloat16", lambda: X.bfloat16().normal_()),
        ("complex64", lambda: X.cfloat().sum()),
    ],
)
def test_any_other_operation_or_dtype_is_refused_by_name(name, call):
    with pytest.raises(UnsupportedError, match=name), invariant():
        call()


def test_exact_operations_take_any_dtype():
    x = torch.tensor([1.5, -2.5, 0.25]).half()

    def run():
        written = x.index_put((torch.tensor([0, 2]),), x[:2])
        return [x.max(), x.clamp(0), x.abs(), x.round(), x.sort(stable=True)[0], written, x.cfloat().neg()]

    with invariant():
        found = run()
    assert list(map(bits, found)) == list(map(bits, run()))


def test_an_error_names_the_module_the_operator_the_line_and_the_cure():
    class Bessel(nn.Module):
        def forward(self, x):
            return torch.special.bessel_j0(x)

    with pytest.raises(UnsupportedError, match=r"bessel_j0.*0\.1 \(Bessel\), at .*test_invariant.py:\d+\. Compute"):
        invariant_call(nn.Sequential(nn.Sequential(nn.Tanh(), Bessel())), X)
    with pytest.raises(UnsupportedError, match=r"bfloat16, in the module BatchNorm1d.*\.float\(\)"):
        invariant_call(nn.BatchNorm1d(4).bfloat16(), torch.ones(3, 4).bfloat16())


def invariant_call(function, *args):
    with invariant():
        return function(*args)


def test_without_strict_they_warn_and_are_listed():
    def run(x):
        return x.i0().i0() + x.polygamma(2)

    x, plain = (torch.tensor([0.5, 1, 1.5], requires_grad=True) for _ in range(2))
    with pytest.warns(UnsupportedWarning) as caught, invariant(strict=False) as mode:
        y = run(x)
    assert len(caught) == len(mode.unsupported) == 2
    assert "i0" in mode.unsupported[0]
    assert "polygamma" in mode.unsupported[1]
    with pytest.warns(UnsupportedWarning, match="polygamma|i1"):
        y.sum().backward()
    run(plain).sum().backward()
    torch.testing.assert_close(x.grad, plain.grad)


def test_the_dispatch_mode_catches_what_the_function_mode_does_not_see():
    x = torch.rand(100)
    with invariant(), torch._C.DisableTorchFunction():
        root = x.sqrt()
        with pytest.raises(UnsupportedError, match="i0"):
            x.i0()
        with pytest.raises(UnsupportedError, match="with gradients"):
            x.requires_grad_().sqrt()
    assert bits(root) == bits(sb.sqrt(x))


def test_blocks_nest_end_and_belong_to_their_thread():
    elsewhere = []
    with invariant():
        with pytest.warns(UnsupportedWarning), invariant(strict=False):
            X.i0()
        with pytest.raises(UnsupportedError):
            X.i0()
        thread = threading.Thread(target=lambda: elsewhere.append(X.i0()))
        thread.start()
        thread.join()
        assert "0.3333" in repr(X / 3)
    assert torch.equal(elsewhere[0], X.i0())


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


@pytest.mark.parametrize(
    ("layer", "shape"),
    [
        (lambda: nn.Conv2d(4, 6, 3, padding=1, groups=2), (2, 4, 5, 5)),
        (lambda: nn.ConvTranspose1d(4, 6, 3, 2, output_padding=1), (2, 4, 5)),
        (lambda: nn.LSTM(5, 7, 2, bidirectional=True, proj_size=3), (4, 2, 5)),
        (lambda: transformers.pytorch_utils.Conv1D(3, 5), (2, 5)),
    ],
)
def test_freeze_packs_the_other_layers_too(layer, shape):
    def run():
        with invariant(), torch.no_grad():
            return bits(model(x)[0])

    model, x = layer(), torch.randn(shape)
    before = run()
    freeze(model)
    assert run() == before
    next(model.parameters()).data += 1
    assert run() == before
    freeze(model)
    assert run() != before


class StepThroughData(torch.optim.Optimizer):
    def step(self):
        for weight in self.param_groups[0]["params"]:
            weight.data -= weight.grad


@pytest.mark.parametrize(
    "optimizer",
    [
        lambda weights: torch.optim.SGD(weights, 0.25, fused=True),
        lambda weights: torch.optim.AdamW(weights, 0.25, fused=True),
        lambda weights: sb.torch.optim.SGD(weights, 0.25),
        lambda weights: StepThroughData(weights, {}),
    ],
)
def test_freeze_notices_every_optimiser(optimizer):
    layer = freeze(nn.Linear(4, 2))
    with torch.no_grad():
        before = invariant_call(layer, X)
    layer(X).sum().backward()
    optimizer(layer.parameters()).step()
    assert bits(invariant_call(layer, X)) == bits(sb.linear(X, layer.weight, layer.bias)) != bits(before)


class Tokens(nn.Module):
    def __init__(self, centres):
        super().__init__()
        self.table, self.centres = nn.Embedding(9, 4), centres

    def forward(self, ids, attention_mask):
        x = self.table(ids)
        return x - x.mean(1, keepdim=True) if self.centres else x * attention_mask[..., None]


def test_check_tries_each_sample_without_its_padding():
    inputs = {"ids": torch.arange(8).view(2, 4), "attention_mask": torch.tensor([[1, 1, 1, 1], [0, 1, 1, 1]])}
    model = Tokens(True)
    with invariant():
        assert check(Tokens(False), inputs, other_isa=False) is None
        found = check(model, inputs)
        assert (found.module, found.sample, found.cause) == ("", 1, "padding")
        assert check(model, tuple(inputs.values()), mask=inputs["attention_mask"]) == found


@pytest.mark.skipif(torch.backends.cpu.get_cpu_capability() == "DEFAULT", reason="PyTorch has one ISA here")
def test_check_tries_another_isa():
    model, x = nn.Sequential(nn.Identity(), nn.Softmax(1)), torch.randn(2, 4096)
    assert check(model, x, other_isa=False) is None
    found = check(model, x)
    assert (found.module, found.cause) == ("1", "isa")
    with invariant():
        assert check(model, x) is None
    model.lock = threading.Lock()
    with pytest.warns(UserWarning, match="could not run the model on another instruction set"):
        assert check(model, x) is None


def test_check_names_the_earliest_module_that_differs():
    class Centred(nn.Module):
        def forward(self, x):
            return x - x.mean(0)

    x = torch.randn(4, 6)
    with invariant():
        found = check(nn.Sequential(nn.Linear(6, 6), nn.Sequential(nn.Tanh(), Centred()), nn.Linear(6, 2)), x)
        assert (found.module, found.kind, found.sample) == ("1.1", "Centred", 0)
        assert str(found).startswith("1.1 (Centred) gives sample 0")
        inputs = torch.randn(4, 2, 6), torch.zeros(1, 4, 3)
        assert check(nn.GRU(6, 3, batch_first=True), inputs, axis=(0, 1), other_isa=False) is None
    with pytest.raises(ValueError, match="at least 2"):
        check(nn.Tanh(), x[:1])
