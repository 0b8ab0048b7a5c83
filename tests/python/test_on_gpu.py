"""The array calls, PyTorch's operators and whole models on a GPU. test_emulated_gpu.py runs this file without one."""

import contextlib
import copy

import pytest
import torch
from gpu_models import MODELS
from gpu_operators import DRAWS, OPERATORS, OPERATORS_ON_VALUES
from operations import OPERATIONS, Parameters
from torch.nn import functional

import samebits as sb
import samebits.torch as sbt

pytestmark = pytest.mark.skipif(
    not (torch.cuda.is_available() and sb.has_cuda), reason="needs a GPU, and a build with nvcc"
)
needs_streams = pytest.mark.skipif(hasattr(torch.cuda, "is_emulated"), reason="PyTorch's streams are not emulated")
STREAM = sb.random.Stream(5, "test")


@contextlib.contextmanager
def enabled(**options):
    sbt.enable(**options)
    try:
        yield
    finally:
        sbt.disable()


each_mount = pytest.mark.parametrize("mount", [sbt.invariant, enabled])


def run_lstm(x, w):
    weights = sb.LstmWeights(w[:40], w[40:80, :6], w[0, :40], w[1, :40], w[:6, :10])
    return sb.lstm(x, [weights, weights], bidirectional=True, lengths=torch.arange(x.shape[1]) % 4)[0]


def images(x):
    return x[:2, :6].unflatten(2, (15, 20))


def filters(w):
    return w[:6, :27].unflatten(1, (3, 3, 3))


def run_gru(x, w):
    weights = sb.GruWeights(w[:60, :300], w[60:120, :20], w[0, :60], w[1, :60])
    return sb.gru(x, weights, lengths=torch.arange(x.shape[1]) % 4)[0]


CALLS = {
    "exp": lambda x, w: sb.exp(x),
    "gelu of a view": lambda x, w: sb.gelu(x.transpose(0, 2)[::2]),
    "broadcast add": lambda x, w: sb.add(x, w[0]),
    "sum": lambda x, w: sb.sum(x),
    "exact sum": lambda x, w: sb.sum(x, method="exact"),
    "column sums": lambda x, w: sb.sum(w, 0, method="kahan"),
    "sums along two axes": lambda x, w: sb.sum(x, (0, 2)),
    "mean": lambda x, w: sb.mean(x, -1),
    "exact mean": lambda x, w: sb.mean(x, 1, method="exact"),
    "variance": lambda x, w: sb.variance(x, -1, correction=1),
    "norm": lambda x, w: sb.norm2(x, -1),
    "dot": lambda x, w: sb.dot(w[0], w[1]),
    "argmax": lambda x, w: sb.argmax(x, -1),
    "logsumexp": lambda x, w: sb.logsumexp(x, -1),
    "softmax": lambda x, w: sb.softmax(x),
    "softmax down columns": lambda x, w: sb.softmax(x, 1),
    "layer norm": lambda x, w: sb.layer_norm(x, w[0], w[1]),
    "linear": lambda x, w: sb.linear(x, w, w[:, 0]),
    "batched product": lambda x, w: sb.matmul(x, x.mT),
    "exact product": lambda x, w: sb.matmul(x, w.T, method="exact"),
    "attention": lambda x, w: sb.attention(x, x, x, causal=True),
    "one query": lambda x, w: sb.attention(
        x[:, :1], w.T.expand(3, -1, -1).repeat(1, 1, 3)[..., :300], w.T.expand(3, -1, -1)
    ),
    "GRU": run_gru,
    "LSTM": run_lstm,
    "convolution": lambda x, w: sb.convolution(images(x), filters(w), w[0, :6], groups=2, padding=[(1, 2), 0]),
    "exact convolution": lambda x, w: sb.convolution(images(x), filters(w), groups=2, stride=3, method="exact"),
    "transposed convolution": lambda x, w: sb.convolution(images(x), filters(w), stride=2, transposed=True),
    "max pooling": lambda x, w: sb.max_pool(images(x), 3, stride=2, padding=1),
    "average pooling": lambda x, w: sb.average_pool(images(x), (2, 3), round_up=True),
    "adaptive max pooling": lambda x, w: sb.adaptive_max_pool(images(x), 4),
    "adaptive average pooling": lambda x, w: sb.adaptive_average_pool(x, 7),
    "batch norm": lambda x, w: sb.batch_norm(images(x), w[0, :6], w[1, :6].abs(), w[2, :6], w[3, :6], epsilon=0.1),
    "group norm": lambda x, w: sb.group_norm(images(x), 2, w[0, :6], w[1, :6]),
    "instance norm": lambda x, w: sb.instance_norm(images(x), w[0, :6]),
    "cumsum": lambda x, w: sb.cumsum(x, 1, reverse=True),
    "scatter of rows": lambda x, w: sb.scatter_add(w[:5].clone(), [k % 4 for k in range(37)], x[0]),
    "scatter of elements": lambda x, w: sb.scatter_add(w[:2].clone(), (x[1] > 0).int(), x[0]),
    "uniform": lambda x, w: sb.random.uniform(STREAM, 7, torch.empty_like(x), -1, 0.1),
    "normal": lambda x, w: sb.random.normal(STREAM, [9, 2, 9], torch.empty_like(x), 0.1, 3),
    "dropout": lambda x, w: sb.random.dropout(STREAM, torch.arange(6, device=x.device)[::2], x, 0.3),
}


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", CALLS)
def test_a_call_has_the_cpus_bits(name, dtype):
    torch.manual_seed(0)
    x, w = torch.randn(3, 37, 300, dtype=dtype), torch.randn(130, 300, dtype=dtype) / 10
    expected, found = CALLS[name](x, w), CALLS[name](x.cuda(), w.cuda())
    assert found.is_cuda
    assert found.cpu().contiguous().numpy().tobytes() == expected.contiguous().numpy().tobytes()


def bits_of(x):
    return x.detach().cpu().contiguous().view(-1).view(torch.uint8).tolist()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", ["exp", "broadcast add", "softmax down columns", "layer norm", "linear", "attention"])
def test_a_call_on_16_bit_tensors_has_the_cpus_bits(name, dtype):
    torch.manual_seed(0)
    x, w = torch.randn(3, 37, 300).to(dtype), (torch.randn(130, 300) / 10).to(dtype)
    assert bits_of(CALLS[name](x.cuda(), w.cuda())) == bits_of(CALLS[name](x, w))
    assert bits_of(sb.multiply(x.cuda(), 0.1)) == bits_of(sb.multiply(x, 0.1))


def test_a_convolution_takes_16_bit_weights():
    x, w = images(torch.randn(2, 6, 300)), filters(torch.randn(6, 27)).bfloat16()
    assert bits_of(sb.convolution(x.cuda(), w.cuda(), groups=2)) == bits_of(sb.convolution(x, w, groups=2))


def assert_the_cpus_bits(call, *inputs):
    """Each input is a tensor or a module."""
    on_gpu = [copy.deepcopy(each).cuda() for each in inputs]
    torch.manual_seed(1)
    expected = call(*inputs)
    torch.manual_seed(1)
    found = call(*on_gpu)
    assert found.is_cuda
    assert (found.shape, found.dtype, bits_of(found)) == (expected.shape, expected.dtype, bits_of(expected))


ALL_OPERATORS = OPERATORS | OPERATORS_ON_VALUES | DRAWS


@each_mount
@pytest.mark.parametrize("name", ALL_OPERATORS)
def test_an_operator_of_the_table_has_the_cpus_bits(mount, name):
    torch.manual_seed(0)
    x = torch.randn(20, 20)
    with mount():
        assert_the_cpus_bits(ALL_OPERATORS[name], x)
        if name in OPERATORS:
            assert_the_cpus_bits(OPERATORS[name], x.bfloat16())


@each_mount
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_layer_has_the_cpus_bits(mount, name):
    torch.manual_seed(0)
    operation, x, p = OPERATIONS[name], torch.randn(3, 5, 8), Parameters()
    with mount():
        if name in ("resampling", "sorting"):
            with pytest.raises(sbt.UnsupportedError, match=r"(upsample|topk).* on the device cuda"):
                operation(x.cuda(), p.cuda())
            return
        expected, x, p = operation(x, p), x.cuda(), p.cuda()
        for gradients in (torch.enable_grad, torch.inference_mode):
            with gradients():
                assert bits_of(operation(x, p)) == bits_of(expected)


@each_mount
@pytest.mark.parametrize("name", MODELS)
def test_a_model_has_the_cpus_bits(mount, name):
    torch.manual_seed(0)
    model, run, *inputs = MODELS[name]()
    with mount(), torch.no_grad():
        assert_the_cpus_bits(run, model.eval(), *inputs)


@each_mount
def test_products_under_autocast_have_the_cpus_bits(mount):
    def run(layers, x):
        with torch.autocast(x.device.type, torch.float16):
            return layers(x)

    layers = torch.nn.Sequential(torch.nn.Conv1d(3, 4, 2), torch.nn.Linear(7, 5))
    with mount(), torch.no_grad():
        assert_the_cpus_bits(run, layers, torch.randn(2, 3, 8))


def test_dropout_inside_batch_has_the_cpus_bits():
    def run(x):
        with sbt.invariant(), sbt.batch([4, 9, 2], 8, 0, seed=3):
            return functional.dropout(x)

    assert_the_cpus_bits(run, torch.randn(3, 5, 8))


@each_mount
@pytest.mark.parametrize(
    "forward", [torch.tan, torch.exp, lambda w: w @ w, lambda w: functional.layer_norm(w, [4]), lambda w: w.cumsum(0)]
)
def test_a_backward_pass_is_refused(mount, forward):
    w, g = torch.randn(4, 4).cuda().requires_grad_(), torch.ones(4, 4).cuda()
    with mount():
        y = forward(w)
        with pytest.raises(sbt.UnsupportedError, match=r"a backward pass on a GPU.*Training runs on the CPU alone"):
            y.backward(g)
    assert w.grad is None


@each_mount
def test_a_backward_pass_runs_with_a_warning_if_the_user_allows_it(mount):
    w = torch.randn(4, 4).cuda().requires_grad_()
    with mount(strict=False), pytest.warns(sbt.UnsupportedWarning, match="a backward pass on a GPU"):
        functional.layer_norm(w @ w, [4])[0, 0].backward()
    torch.testing.assert_close(
        w.grad, torch.autograd.grad(functional.layer_norm(w @ w, [4])[0, 0], w)[0], rtol=1e-2, atol=1e-2
    )


@each_mount
def test_what_has_no_gpu_form_is_refused_before_it_writes(mount):
    x, norm = torch.randn(4, 4).cuda(), torch.nn.BatchNorm1d(4).cuda()
    with mount():
        with pytest.raises(sbt.UnsupportedError, match="batch_norm in training mode on a GPU"):
            norm(x)
        with pytest.raises(sbt.UnsupportedError, match="scatter_reduce"):
            x.scatter_reduce(0, (x > 0).long(), x, "prod")
        with pytest.raises(sbt.UnsupportedError, match=r"multinomial.* on the device cuda"):
            x.abs().multinomial(1)
    assert not norm.running_mean.any()


def test_a_scatter_with_a_wrong_index_writes_nothing():
    y = torch.zeros(3, device="cuda")
    with pytest.raises(ValueError, match="indices"):
        sb.scatter_add(y, [0, 3], torch.ones(2, device="cuda"))
    assert not y.any()


def test_scratch_comes_from_pytorchs_allocator_and_goes_back():
    x, out = torch.ones(1 << 22, device="cuda"), torch.empty((), device="cuda")
    before = torch.cuda.memory_stats()
    sb.sum(x, out=out)
    after = torch.cuda.memory_stats()
    assert after["allocation.all.allocated"] > before["allocation.all.allocated"]
    assert after["allocation.all.current"] == before["allocation.all.current"]
    assert out.item() == 1 << 22


@needs_streams
def test_a_call_waits_on_pytorchs_current_stream():
    x = torch.zeros(1000, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        x += 2
        assert sb.sum(x).item() == 2000


@needs_streams
def test_a_call_waits_on_cupys_current_stream():
    cupy = pytest.importorskip("cupy")
    x, y = cupy.zeros(1000, "float32"), cupy.zeros(1000, "float32")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(50_000_000)
        x += 4
        sb.sqrt(x, out=y)
        y += 1
        assert y.get().tolist() == [3] * 1000


@needs_streams
def test_calls_are_captured_in_pytorchs_graph():
    x, graph = torch.zeros(64, 5000, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total = sb.sum(sb.matmul(x, x.T))
    values = torch.randn(64, 5000)
    x.copy_(values)
    graph.replay()
    assert total.item() == sb.sum(sb.matmul(values, values.T)).item()


def test_a_call_without_a_gpu_form_and_mixed_devices_are_refused():
    x = torch.ones(4, 4, device="cuda")
    with pytest.raises(ValueError, match="CPU"):
        sb.sort(x)
    with pytest.raises(ValueError, match="device"):
        sb.add(x, x.cpu())
