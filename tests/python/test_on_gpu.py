"""The array calls on a real GPU, with PyTorch's tensors and CuPy's arrays."""

import pytest
import torch
from gpu_operators import OPERATORS

import samebits as sb
import samebits.torch as sbt

pytestmark = pytest.mark.skipif(
    not (torch.cuda.is_available() and sb.has_cuda), reason="needs a GPU, and a build with nvcc"
)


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
    return x.cpu().contiguous().view(-1).view(torch.uint8).tolist()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", ["exp", "broadcast add", "softmax down columns", "layer norm", "linear", "attention"])
def test_a_call_on_16_bit_tensors_has_the_cpus_bits(name, dtype):
    torch.manual_seed(0)
    x, w = torch.randn(3, 37, 300).to(dtype), (torch.randn(130, 300) / 10).to(dtype)
    assert bits_of(CALLS[name](x.cuda(), w.cuda())) == bits_of(CALLS[name](x, w))
    assert bits_of(sb.multiply(x.cuda(), 0.1)) == bits_of(sb.multiply(x, 0.1))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_of_the_table_has_the_cpus_bits(name, dtype):
    torch.manual_seed(0)
    x = torch.randn(20, 20).to(dtype)
    with sbt.invariant():
        assert bits_of(OPERATORS[name](x.cuda())) == bits_of(OPERATORS[name](x))


def test_scratch_comes_from_pytorchs_allocator_and_goes_back():
    x, out = torch.ones(1 << 22, device="cuda"), torch.empty((), device="cuda")
    before = torch.cuda.memory_stats()
    sb.sum(x, out=out)
    after = torch.cuda.memory_stats()
    assert after["allocation.all.allocated"] > before["allocation.all.allocated"]
    assert after["allocation.all.current"] == before["allocation.all.current"]
    assert out.item() == 1 << 22


def test_a_call_waits_on_pytorchs_current_stream():
    x = torch.zeros(1000, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(50_000_000)
        x += 2
        assert sb.sum(x).item() == 2000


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
