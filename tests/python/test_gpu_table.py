"""Where the table sends operators on CUDA tensors. The tensors are PyTorch's fakes, which have a device and no values,
and the library's calls are only recorded. test_on_gpu.py compares the bits on a real device."""

import pytest
import torch
from gpu_operators import OPERATORS
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._python_dispatch import TorchDispatchMode

import samebits.torch as sbt
from samebits import _core
from samebits.torch._table.route import Kind, route_of, tensors_in

aten = torch.ops.aten
CALLS_WITH_A_GPU_FORM = (
    *("map", "map_rows", "reduce", "gemm", "linear", "convert"),
    *("convolution", "pool", "channel_norm", "cumsum", "scatter_add"),
)


class Table(TorchDispatchMode):
    """The router of `invariant()` would leave a fake tensor to its own dispatch."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        route = route_of(func)
        if route.kind in (Kind.EXACT, Kind.SEQUENCE) or func.namespace == "prim":
            return func(*args, **kwargs or {})
        return route.run(lambda operator, args, options: operator(*args, **options), self.watched, args, kwargs or {})

    def watched(self, function, *args, **options):
        with self:
            return function(*args, **options)


@pytest.fixture
def calls(monkeypatch):
    """Of the calls that have a form for a GPU. Any other finds that a fake has no memory."""
    seen = []

    def record(*args):
        assert all(x.is_cuda for x in tensors_in(args, {}))
        seen.append(args)

    for name in CALLS_WITH_A_GPU_FORM:
        monkeypatch.setattr(_core, name, record)
    with FakeTensorMode():
        yield seen


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", OPERATORS)
def test_an_operator_stays_on_the_gpu_and_reaches_the_library(name, dtype, calls):
    x = torch.empty(4, 4, dtype=dtype, device="cuda")
    with Table():
        out = OPERATORS[name](x)
    assert out.is_cuda
    assert out.dtype is dtype
    assert calls


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("aten.topk", lambda x: x.topk(2)),
        ("aten.upsample_linear1d", lambda x: aten.upsample_linear1d(x[None], [9], False)),
        ("aten.fmod", lambda x: x.fmod(x)),
        ("aten.tanh_backward", lambda x: aten.tanh_backward(x, x)),
    ],
)
def test_an_operator_without_a_gpu_form_is_refused_by_name(name, call, calls):
    x = torch.empty(4, 4, device="cuda")
    with Table(), pytest.raises(sbt.UnsupportedError, match=rf"{name}.* on the device cuda"):
        call(x)
    assert not calls


def test_cudnns_batch_norm_is_served_in_evaluation_and_refused_in_training(calls):
    x, row = torch.empty(4, 4, device="cuda"), torch.empty(4, device="cuda")
    with Table():
        with pytest.raises(sbt.UnsupportedError, match="batch_norm in training mode on a GPU"):
            aten.cudnn_batch_norm(x, row, row, row, row, True, 0.1, 1e-5)
        assert not calls
        assert len(aten.cudnn_batch_norm(x, row, row, row, row, False, 0.1, 1e-5)) == 4
    assert calls


def test_a_recurrent_module_may_flatten_its_weights_for_cudnn():
    assert route_of(aten._cudnn_rnn_flatten_weight.default).kind is Kind.EXACT
