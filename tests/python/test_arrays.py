import threading
import time
import tomllib

import numpy as np
import pytest
import torch
from array_calls import CASES, SHAPE, scattered
from support import HERE, bits

import samebits as sb

rng = np.random.default_rng(1)


def mix(z):
    z = z + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


def data(dtype, seed, *shape, scale=0):
    """As tests/vectors/README.md defines it."""
    p = np.finfo(dtype).nmant + 1
    u = mix(np.arange(np.prod(shape, dtype=int), dtype=np.uint64) + np.uint64(seed << 32))
    whole = (u >> np.uint64(64 - p)).astype(np.int64) - 2 ** (p - 1)
    return np.ldexp(whole.astype(dtype), 1 - p - (u & np.uint64(7)).astype(np.int32) + scale).reshape(shape)


def results_of(name, dtype, numbers, ctx):
    if name in ("sum", "dot"):
        x, y = (data(dtype, seed, int(numbers[1])) for seed in (1, 2))
        each = [
            sb.sum(x, method=m, ctx=ctx) if name == "sum" else sb.dot(x, y, method=m, ctx=ctx)
            for m in ("pairwise", "kahan", "exact")
        ]
        return [int.from_bytes(value.tobytes(), "little") for value in each]
    if name == "gemm":
        m, n, k = map(int, numbers[:3])
        options = {"alpha": float(numbers[3]), "beta": float(numbers[4]), "ctx": ctx}
        return [
            sb.digest(
                sb.gemm(data(dtype, 3, m, k), data(dtype, 4, k, n), data(dtype, 5, m, n), method=method, **options)
            )
            for method in ("blocked", "exact")
        ]
    if name == "gru":
        i, h, steps, batch = map(int, numbers[1:5])
        weights = sb.GruWeights(
            data(dtype, 7, 3 * h, i), data(dtype, 8, 3 * h, h), data(dtype, 9, 3 * h), data(dtype, 10, 3 * h)
        )
        return [
            sb.digest(
                sb.gru(
                    data(dtype, 11, steps, batch, i), weights, data(dtype, 12, 1, batch, h), reset=numbers[0], ctx=ctx
                )[0]
            )
        ]
    return [sb.digest(getattr(sb, name)(data(dtype, 6, int(numbers[0]), scale=int(numbers[1])), ctx=ctx))]


@pytest.mark.parametrize("isa", sb.usable_isas())
def test_the_conformance_vectors_hold(isa):
    lines = [
        line.split()
        for line in (HERE.parent / "vectors/contract-v1.txt").read_text().splitlines()
        if "cancelling" not in line
    ]
    assert len(lines) > 100
    for name, kind, *numbers in lines:
        found = results_of(name, np.float32 if kind == "f32" else np.float64, numbers, sb.Context(isa, threads=2))
        assert found == [int(word, 16) for word in numbers[-len(found) :]], (name, kind, numbers)


@pytest.mark.parametrize("name", CASES)
def test_a_call_agrees_with_numpy_and_has_one_result_for_any_layout_or_library(name):
    ours, theirs, shapes = CASES[name]
    inputs = [rng.standard_normal(shape) for shape in shapes]
    found = ours(*inputs)
    np.testing.assert_allclose(found, theirs(*inputs), rtol=1e-10, atol=1e-12, strict=True)
    for _ in range(5):
        out = scattered(np.zeros_like(found)) if found.dtype.kind == "f" else np.zeros_like(found)
        assert bits(ours(*map(scattered, inputs), out=out)) == bits(out) == bits(found)
    tensor = ours(*map(torch.from_numpy, inputs))
    assert isinstance(tensor, torch.Tensor)
    assert bits(tensor) == bits(found)


def test_any_dlpack_tensor_is_taken_without_a_copy():
    class Foreign:
        def __init__(self, x):
            self.__dlpack__, self.__dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    x = np.arange(6, dtype=np.float32)
    sb.add(Foreign(x[::2]), 1, out=Foreign(x[::2]))
    assert x.tolist() == [1, 1, 3, 3, 5, 5]
    big = rng.standard_normal(SHAPE)
    assert sb.digest(scattered(big)) == sb.digest(big.ravel()) != sb.digest(-big)


def test_a_gru_with_lengths_equals_each_row_alone():
    layers = [sb.GruWeights(*(rng.standard_normal(shape) for shape in ((6, 3), (6, 2), (6,)))) for _ in range(2)]
    x = rng.standard_normal((3, 4, 3))
    out, last = sb.gru(x, layers, batch_first=True, bidirectional=True, lengths=[4, 1, 2])
    alone = sb.gru(x[2, :2, None], layers, bidirectional=True)
    assert (bits(out[2, :2, None]), bits(last[:, 2:])) == tuple(map(bits, alone))
    assert not out[2, 2:].any()


def test_random_numbers_belong_to_the_sample():
    stream = sb.random.Stream(1, "noise", 2)
    x = rng.standard_normal((3, 4, 5))
    for draw in (sb.random.uniform, sb.random.normal, sb.random.dropout):
        assert bits(draw(stream, [7, 9, 8], scattered(x))[1:2]) == bits(draw(stream, 9, x[1:2].copy()))
    assert bits(sb.random.normal(stream, 0, x.copy())) != bits(
        sb.random.normal(sb.random.Stream(1, "other", 2), 0, x.copy())
    )
    assert set(sb.random.integers(stream, 0, np.empty(99, np.int64), 3)) == {0, 1, 2}
    parts = [sb.random.shard_of(10, 3, worker) for worker in range(3)]
    assert sorted(each for own in parts for each in sb.random.permutation(stream, 10, own.start, len(own))) == list(
        range(10)
    )


def test_the_gil_is_released():
    a = np.ones((600, 600))
    ticks = []
    worker = threading.Thread(
        target=lambda: ticks.extend([time.monotonic(), sb.matmul(a, a, ctx=sb.Context("portable")), time.monotonic()])
    )
    seen = []
    worker.start()
    while worker.is_alive():
        seen.append(time.monotonic())
        time.sleep(0.001)
    quarter = (ticks[2] - ticks[0]) / 4
    assert any(ticks[0] + quarter < moment < ticks[2] - quarter for moment in seen)


X = np.ones((2, 3), np.float32)
WIDE = np.ones((2, 3, 2, 3, 2), np.float32)[:, ::2, :, ::2]


def test_self_check_names_the_versions_and_isas():
    summary = sb.self_check()
    assert summary.startswith(f"samebits {sb.__version__}, contract {sb.contract_version}: 0 of ")
    assert summary.endswith(" ".join(sb.usable_isas()))


def test_the_package_has_the_version_of_the_headers():
    project = tomllib.loads((HERE.parents[1] / "examples/python/pyproject.toml").read_text())["project"]
    assert project["version"] == sb.__version__


def test_reductions_take_all_axes_by_default():
    x = np.array([[1.0, 2], [7, 3]])
    assert sb.argmax(x) == 2
    assert sb.logsumexp(x) == sb.logsumexp(x.ravel())


def test_numpy_integers_serve_as_seeds_and_ids():
    draws = [sb.random.uniform(sb.random.Stream(n), n, np.empty((2, 3))) for n in (3, np.int64(3))]
    assert np.array_equal(*draws)


def freed_view():
    view = torch.ones(8)[4:]
    view.untyped_storage().resize_(0)
    return view


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "x is a list", lambda: sb.sum([1.0])),
        (TypeError, "x is a NoneType", lambda: sb.exp(None)),
        (TypeError, "masked array", lambda: sb.sum(np.ma.masked_less(X, 2))),
        (TypeError, "bias is a masked array", lambda: sb.layer_norm(X, None, np.ma.masked_less(X[0], 2))),
        (TypeError, "x has no memory", lambda: sb.exp(freed_view())),
        (TypeError, "seed must be an integer", lambda: sb.random.Stream(1.5)),
        (TypeError, "x has the dtype float16", lambda: sb.sum(X.astype(np.float16), 0)),
        (TypeError, "x has the dtype int64", lambda: sb.exp(X.astype(np.int64))),
        (TypeError, "x has the dtype torch.int16", lambda: sb.exp(torch.ones(2, dtype=torch.int16))),
        (TypeError, "x has the dtype >f4", lambda: sb.softmax(X.astype(">f4"))),
        (TypeError, "b has the dtype float64", lambda: sb.add(X, X.astype(np.float64))),
        (TypeError, "weight has the dtype float64, but x has float32", lambda: sb.linear(X, np.ones((1, 3)))),
        (TypeError, "bias is a list", lambda: sb.linear(X, X, [1, 2])),
        (
            TypeError,
            "lengths has the dtype float64",
            lambda: sb.gru(X[None], sb.GruWeights(X.T[:, :1].repeat(3, 1), X.T[:, :1]), lengths=[1.0, 1.0]),
        ),
        (TypeError, "weight", lambda: sb.linear(torch.ones(2, 3), torch.ones(2, 3).to_sparse())),
        ((TypeError, ValueError), "weight", lambda: sb.linear(torch.ones(2, 3), torch.ones(2, 3, device="meta"))),
        (ValueError, "x is negated lazily", lambda: sb.exp(torch.ones(2, dtype=torch.cfloat).conj().imag)),
        (ValueError, "out is read-only", lambda: sb.exp(X, out=np.broadcast_to(X, X.shape))),
        (ValueError, "out has the shape", lambda: sb.exp(X, out=X.T.copy())),
        (ValueError, "out requires a gradient", lambda: sb.exp(X, out=torch.ones(2, 3, requires_grad=True))),
        (ValueError, "overlap", lambda: sb.exp(X, out=torch.ones(3).expand(2, 3))),
        (ValueError, "overlap", lambda: sb.exp(WIDE[::-1], out=WIDE)),
        (ValueError, "overlap", lambda: sb.gemm(X, X.T, X[:, :2])),
        (ValueError, r"a has \(2, 3\) and b has \(3, 2\)", lambda: sb.add(X, X.T)),
        (ValueError, r"b has the shape \(2, 3\)", lambda: sb.matmul(X, X)),
        (ValueError, "y has the shape", lambda: sb.dot(X, X[0])),
        (ValueError, "axis is 2", lambda: sb.sum(X, 2)),
        (ValueError, "method is 'fast'", lambda: sb.sum(X, method="fast")),
        (ValueError, "isa is 'sse'", lambda: sb.Context("sse")),
        (ValueError, "x has more than 32 axes", lambda: sb.sum(torch.ones((1,) * 33))),
        (ValueError, "x has more than 32 axes", lambda: sb.softmax(np.ones((1,) * 33))),
        (ValueError, "x has more than 32 axes", lambda: sb.exp(np.ones((1,) * 33))),
    ],
)
def test_bad_input_is_refused_by_name(error, message, call):
    with pytest.raises(error, match=message):
        call()
    assert X.all()
