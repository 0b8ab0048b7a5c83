"""`enable()`: the table beneath autograd, for the whole process."""

import copy
import re
import threading
from pathlib import Path

import coverage_list
import pytest
import torch
from operations import OPERATIONS, Parameters
from pinned.operands import DTYPES, Operands
from pinned.record import CASES
from support import HERE, bits
from torch import nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

import samebits as sb
import samebits.torch as sbt
from samebits.torch import UnsupportedError, UnsupportedWarning, _private, disable, enable, invariant
from samebits.torch._table.route import Kind, route_of


def results_and_gradients(name, p, x):
    y = OPERATIONS[name](x, p)
    wanted = [x, *p.parameters()]
    first = torch.autograd.grad(y, wanted, y.detach().cos(), retain_graph=True, materialize_grads=True)
    (slope,) = torch.autograd.grad(y, x, y.detach().cos(), create_graph=True)
    return y, first, torch.autograd.grad(slope.square().sum() + x.sum(), wanted, materialize_grads=True)


@pytest.fixture(scope="module")
def outside():
    """What each operation gives in plain PyTorch and under `invariant()`."""
    torch.manual_seed(0)
    p, x = Parameters().double(), torch.randn(3, 5, 8, dtype=torch.float64, requires_grad=True)
    with sdpa_kernel(SDPBackend.MATH):
        plain = {name: results_and_gradients(name, p, x) for name in OPERATIONS}
    with invariant():
        return p, x, plain, {name: bits(operation(x, p)) for name, operation in OPERATIONS.items()}


def test_each_operation_has_the_bits_of_invariant_and_pytorchs_two_derivatives(outside, enabled, subtests):
    p, x, plain, in_a_block = outside
    for name, operation in OPERATIONS.items():
        with subtests.test(name):
            found = results_and_gradients(name, p, x)
            assert bits(found[0]) == in_a_block[name]
            torch.testing.assert_close(found, plain[name])
            for mode in (torch.no_grad, torch.inference_mode, invariant):
                with mode():
                    assert bits(operation(x, p)) == in_a_block[name]


def test_every_pinned_call_outside_batch_has_its_forward_bits():
    def forward(case, block):
        operands = Operands(DTYPES["f32"], "zeros")
        args, options = operands.make(case.args), operands.make(case.options)
        torch.manual_seed(0)
        with block:
            out = case.function(*args, **options)
        return [bits(y) for y in ([out] if isinstance(out, torch.Tensor) else out)]

    cases = {name: case for name, case in CASES.items() if case.is_in_block and not case.rows}
    # Its default is not to reduce, and release 0.2 took the mean.
    del cases["nll_loss, the native function"]
    expected = {name: forward(case, invariant()) for name, case in cases.items()}
    enable()
    try:
        assert [name for name, case in cases.items() if forward(case, torch.enable_grad()) != expected[name]] == []
    finally:
        disable()


def test_the_net_has_no_hole():
    """Each operator is exact, is a sequence of others with no kernel for the CPU or CUDA, or comes to samebits."""

    def has_kernel(name):
        return [_private.has_kernel(name, key) for key in (_private.LOWEST_SHARED_KEY, "CPU", "CUDA")]

    names = [
        name for name in _private.operator_names() if name.startswith(("aten::", "mkl", "onednn::", "quantized::"))
    ]
    before = {name: has_kernel(name) for name in names}
    enable()
    missed = [name for name in names if has_kernel(name) == before[name]]
    disable()
    assert before == {name: has_kernel(name) for name in names}
    assert "aten::mkldnn_convolution" in set(names) - set(missed)
    for name in missed:
        kind = route_of(_private.operator_named(name)).kind
        makes_empty = re.search("empty.*quantized|_make_dep_token|_cudnn_init|sparse_.*tensor", name)
        assert kind is Kind.EXACT or (kind is Kind.SEQUENCE and not any(before[name][1:])) or makes_empty, name


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("mkldnn_convolution", lambda x: torch.mkldnn_convolution(x, x, None, [0, 0], [1, 1], [1, 1], 1)),
        ("kaiser_window", lambda x: torch.kaiser_window(5)),
        (
            "_native_multi_head",
            lambda x: torch._native_multi_head_attention(
                *[x[0]] * 3, 4, 1, x.view(-1, 4)[:12], x.view(-1)[:12], x[0, 0], x[0, 0, 0]
            ),
        ),
        ("fft", torch.fft.rfft),
        ("sparse_coo", lambda x: torch.sparse_coo_tensor([[0]], [1.0], check_invariants=True) * 2),
        ("torchvision.nms", lambda x: __import__("torchvision").ops.nms(x[0, 0], x[0, 0, 0], 0.5)),
    ],
)
def test_other_kernels_are_refused(enabled, name, call):
    with pytest.raises(UnsupportedError, match=name):
        call(torch.ones(2, 3, 4, 4))


def test_it_holds_on_every_thread_and_ends():
    x, found = torch.linspace(-3, 3, 1000), []
    plain = x.tanh(), 3 / x
    uncovered = enable(strict=False)
    thread = threading.Thread(target=lambda: found.extend([x.tanh(), 3 / x]))
    thread.start()
    thread.join()
    with pytest.warns(UnsupportedWarning, match=r"i0.*test_enable.py"):
        x.i0()
    disable()
    assert uncovered[0] == "aten.i0.default"
    assert list(map(bits, found)) == [bits(sb.tanh(x)), bits(sb.divide(3, x))] != list(map(bits, plain))
    assert [bits(x.tanh()), bits(3 / x)] == list(map(bits, plain))
    assert torch.backends.mha.get_fastpath_enabled()


def test_a_linear_layer_has_one_order_whatever_its_strides(enabled):
    layer, x = nn.Linear(700, 5), torch.randn(3, 4, 700)
    assert bits(layer(x.transpose(0, 1)).transpose(0, 1)) == bits(sb.linear(x, layer.weight, layer.bias))


def test_a_product_of_groups_is_ours(enabled):
    x, weights = torch.randn(6, 320), torch.randn(2, 320, 4)
    found = torch._grouped_mm(x, weights, torch.tensor([2, 6], dtype=torch.int32))
    assert bits(found) == bits(torch.cat([sb.matmul(x[:2], weights[0]), sb.matmul(x[2:], weights[1])]))


def test_integers_numbers_and_errors_are_pytorchs(enabled):
    small = torch.tensor([200, 7], dtype=torch.uint8)
    assert (small * 2).tolist() == [144, 14]
    assert (small % 3).dtype == (small // 2).dtype == (small[0] + 1).dtype == torch.uint8
    assert (small * 0.5).tolist() == [100, 3.5]
    assert torch.empty(3, device="meta").mul(2).is_meta
    with pytest.raises(RuntimeError, match="cannot be multiplied"):
        torch.ones(2, 3) @ torch.ones(2, 3)
    with pytest.raises(RuntimeError, match="can't be cast"):
        small.mul_(0.5)
    with pytest.raises(RuntimeError, match="must match"):
        torch.ones(2).add_(torch.ones(3))
    x = torch.arange(6.0).view(3, 2)
    x[:, 0] += x[:, 1]
    assert x.tolist() == [[1, 1], [5, 3], [9, 5]]


def test_checkpoints_custom_functions_transforms_and_the_compiler_run_on_the_table(enabled):
    class Squashed(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x.clone()

        @staticmethod
        def backward(ctx, g):
            return g.tanh()

    model = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8), nn.Dropout(0.3), nn.GELU())
    x = torch.randn(50, 8, requires_grad=True)

    def gradient(run):
        torch.manual_seed(0)
        return bits(torch.autograd.grad(run(x).square().sum(), model[0].weight)[0])

    assert (
        gradient(lambda x: checkpoint(model, x, use_reentrant=False))
        == gradient(model)
        == gradient(torch.compile(model))
    )
    assert bits(torch.autograd.grad(Squashed.apply(x), x, x)[0]) == bits(sb.tanh(x))
    model.eval()
    each = torch.vmap(torch.func.grad(lambda row: model(row).sum()))(x)
    torch.testing.assert_close(each, torch.autograd.grad(model(x).sum(), x)[0])
    jacobians = [torch.autograd.functional.jacobian(model, x[0], vectorize=v) for v in (True, False)]
    torch.testing.assert_close(*jacobians)


OPTIMISERS = {
    "SGD": {"momentum": 0.9, "dampening": 0.1, "weight_decay": 0.01},
    "Adam": {"amsgrad": True, "weight_decay": 0.01},
    "AdamW": {"maximize": True},
    "Adagrad": {"lr_decay": 0.1, "weight_decay": 0.01},
    **{name: {} for name in ("Adadelta", "Adafactor", "Adamax", "ASGD", "NAdam", "RAdam", "RMSprop", "Rprop")},
}


def trained(model, name, form):
    model, x = copy.deepcopy(model), torch.arange(120.0).view(6, 2, 10) % 7 / 7
    optimizer = getattr(torch.optim, name)(model.parameters(), lr=0.01, **OPTIMISERS[name], **form)
    for _ in range(4):
        optimizer.zero_grad()
        F.mse_loss(model(x), x[:, :, :3]).backward()
        optimizer.step()
    return nn.utils.parameters_to_vector(model.parameters()).detach()


def test_pytorchs_optimisers_and_initialisers_work_in_all_their_forms():
    torch.manual_seed(0)
    forms = [{"foreach": False}, {"foreach": True}, {"fused": True}]
    runs = [(name, form) for place, name in enumerate(OPTIMISERS) for form in forms[: 3 if place < 4 else 2]]
    enable()
    try:
        model = nn.Sequential(nn.Linear(10, 9), nn.Tanh(), nn.Linear(9, 3))
        nn.init.orthogonal_(model[0].weight)
        nn.init.trunc_normal_(model[2].weight, std=0.3)
        ours = [trained(model, *run) for run in runs]
    finally:
        disable()
    torch.testing.assert_close(ours, [trained(model, *run) for run in runs], atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        (lambda x: x.exponential_(2), 0.5, 0.25),
        (lambda x: x.geometric_(0.25), 4, 12),
        (lambda x: x.log_normal_(1, 0.5).log(), 1, 0.25),
        (lambda x: (x.cauchy_(1, 2) < 3).float(), 0.75, 0.1875),
        (lambda x: torch.normal(x + 1, 2 * x), 2, 4),
        (lambda x: torch.distributions.Gamma(0.3 * x, 1).sample(), 0.3, 0.3),
        (lambda x: torch.distributions.Beta(2 * x, 3).sample(), 0.4, 0.04),
        (lambda x: torch.multinomial(x[:, None] * torch.tensor([1, 0, 3]), 1).float(), 1.5, 0.75),
        (lambda x: torch.multinomial(x[:, None] * torch.tensor([1, 0, 3]), 2)[:, 1].float(), 0.5, 0.75),
    ],
)
def test_distributions_have_their_moments(draw, mean, variance):
    torch.manual_seed(0)
    with invariant():
        values = draw(torch.ones(40000))
    assert abs(values.mean() - mean) < 5 * (variance / 40000) ** 0.5
    assert abs(values.var() / variance - 1) < 0.1


def test_of_several_copies_to_one_place_the_last_stays(enabled):
    places, values = torch.arange(100000) % 3, torch.arange(100000.0)
    for found in (torch.zeros(3).index_put((places,), values), torch.zeros(3).index_copy(0, places, values)):
        assert found.tolist() == [99999, 99997, 99998]
    assert bits(torch.zeros(3).index_put((places,), values / 7, accumulate=True)) == bits(
        sb.segment_sum(values / 7, places, 3)
    )


def test_private_names_are_in_one_file():
    pattern = re.compile(r"torch(\.\w+)*\._\w|from torch\S* import _|\b(?!self|cls|sys|_sums\b)\w+\._[a-z]")
    for file in Path(sbt.__file__).parent.rglob("*.py"):
        lines = [line for line in file.read_text().splitlines() if pattern.search(line.replace("aten._", ""))]
        own = ("invariant._", "from ._", "from .._", "from ..._", "samebits._", "_core._")
        assert file.name == "_private.py" or [line for line in lines if not any(each in line for each in own)] == []


def test_the_manuals_list_of_operators_is_current():
    assert (HERE.parents[1] / "docs/torch-operators.md").read_text() == coverage_list.page(), "run coverage_list.py"
