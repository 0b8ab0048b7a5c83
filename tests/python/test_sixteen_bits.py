"""bfloat16 and float16 arrays: conversions beside NumPy's, and other calls beside the same calls on float32."""

import ml_dtypes
import numpy as np
import pytest
import torch
import torch.nn.functional as F

import samebits as sb
from samebits.torch import invariant

NUMPY_TYPES = {"bfloat16": ml_dtypes.bfloat16, "float16": np.float16}
NANS = {"bfloat16": 0x7FC0, "float16": 0x7E00}
RNG = np.random.default_rng(17)

each_type = pytest.mark.parametrize("name", NUMPY_TYPES)
each_library = pytest.mark.parametrize("library", ["numpy", "torch"])


def given_to(library, name, x):
    """The same memory."""
    return x if library == "numpy" else torch.from_numpy(x.view(np.int16)).view(getattr(torch, name))


def bits(x):
    if isinstance(x, torch.Tensor):
        x = x.view(torch.int16 if x.itemsize == 2 else torch.int32).numpy()
    return x.view(f"u{x.itemsize}")


def narrowed(name, x):
    with np.errstate(over="ignore", invalid="ignore"):
        return np.where(np.isnan(x), NANS[name], x.astype(NUMPY_TYPES[name]).view(np.uint16))


def widened(x):
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float32)
    return np.where(np.isnan(wide), np.float32("nan"), wide)


def values(name, *shape):
    return RNG.standard_normal(shape).astype(NUMPY_TYPES[name])


@each_type
@each_library
def test_every_value_widens_and_goes_through_a_function(name, library):
    every = np.arange(65536, dtype=np.uint16).view(NUMPY_TYPES[name])
    x = given_to(library, name, every)
    for isa in sb.usable_isas():
        ctx = sb.Context(isa)
        wide = sb.convert(x, np.float32 if library == "numpy" else torch.float32, ctx=ctx)
        assert np.array_equal(bits(wide), bits(widened(every)))
        found = sb.gelu(x, ctx=ctx)
        assert found.dtype == x.dtype
        assert np.array_equal(bits(found), narrowed(name, sb.gelu(widened(every))))


@each_type
def test_narrowing_agrees_with_numpy_at_and_beside_every_tie(name):
    patterns = (np.arange(1 << 20, dtype=np.uint32) << 12)[:, None] + np.array([0, 1, 0xFFF], np.uint32)
    x = patterns.view(np.float32)
    for isa in sb.usable_isas():
        assert np.array_equal(bits(sb.convert(x, NUMPY_TYPES[name], ctx=sb.Context(isa))), narrowed(name, x))


CALLS = {
    "add": lambda x, w: sb.add(x, w[0]),
    "multiply by a number": lambda x, _: sb.multiply(0.1, x),
    "softmax": lambda x, _: sb.softmax(x, 1),
    "log_softmax": lambda x, _: sb.log_softmax(x[:, ::2]),
    "layer_norm": lambda x, w: sb.layer_norm(x, w[0], w[1]),
    "rms_norm": lambda x, w: sb.rms_norm(x, w[0], epsilon=0.3),
    "logsumexp": lambda x, _: sb.logsumexp(x, -1),
    "linear": lambda x, w: sb.linear(x, w, w[:, 0]),
    "linear of one row": lambda x, w: sb.linear(x[0, 0], w),
    "linear in pieces": lambda x, w: sb.linear(x[:, :3], w, method="exact"),
    "matmul": lambda x, w: sb.matmul(x, w.T),
    "matmul with a vector": lambda x, w: sb.matmul(w, x[0, 0]),
}


@each_type
@each_library
@pytest.mark.parametrize("call", CALLS)
def test_a_call_gives_the_float32_result_narrowed(name, library, call):
    x, w = values(name, 2, 7, 300), values(name, 150, 300)
    found = CALLS[call](given_to(library, name, x), given_to(library, name, w))
    assert np.array_equal(bits(found), narrowed(name, CALLS[call](widened(x), widened(w))))


@each_library
def test_the_dtype_of_a_result_with_mixed_inputs(library):
    a, b = values("bfloat16", 4, 4), values("float16", 4, 4)
    x, y = given_to(library, "bfloat16", a), given_to(library, "float16", b)
    for call in (sb.add, sb.matmul):
        for left, right in ((x, y), (x, widened(b)), (widened(a), y)):
            assert np.array_equal(bits(call(left, right)), bits(call(widened(a), widened(b))))
    expected = sb.linear(widened(a), widened(b))
    assert np.array_equal(bits(sb.linear(widened(a), y)), bits(expected))
    assert np.array_equal(bits(sb.linear(x, widened(b))), narrowed("bfloat16", expected))
    assert np.array_equal(bits(sb.linear(x, y, out=np.empty((4, 4), np.float32))), bits(expected))
    assert np.array_equal(bits(sb.exp(widened(a), out=b.copy())), narrowed("float16", sb.exp(widened(a))))


@each_type
def test_argmax_digest_and_gemm(name):
    x = values(name, 5, 40)
    assert np.array_equal(sb.argmax(x, 1), widened(x).argmax(1))
    assert sb.digest(x) == sb.digest(given_to("torch", name, np.asfortranarray(x).T).T) != sb.digest(x[::-1])
    c = values(name, 5, 5)
    expected = sb.gemm(widened(x), widened(x).T, widened(c), alpha=0.1, beta=0.7)
    assert np.array_equal(bits(sb.gemm(x, x.T, c, alpha=0.1, beta=0.7)), narrowed(name, expected))


@each_type
def test_unaligned_arrays(name):
    def unaligned(x):
        records = np.zeros(x.shape, [("pad", "u1"), ("value", x.dtype)])
        records["value"] = x
        return records["value"]

    x, w = values(name, 3, 600), values(name, 500, 600)
    out = unaligned(values(name, 3, 500))
    sb.linear(unaligned(x), unaligned(w), out=out)
    assert np.array_equal(bits(out), bits(sb.linear(x, w)))


HALF = np.ones((2, 2), np.float16)


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("b has the dtype float64, but a has float16", lambda: sb.add(HALF, np.ones(2))),
        ("weight has the dtype float16, but x has float64", lambda: sb.linear(np.ones(2), HALF)),
        ("q has the dtype float16, but must be of float32 or", lambda: sb.attention_backward(HALF, HALF, HALF, HALF)),
        ("x has the dtype bfloat16, but must be of float32", lambda: sb.mean(torch.ones(2, dtype=torch.bfloat16))),
        ("x has the dtype >f2", lambda: sb.exp(HALF.astype(">f2"))),
        ("x has the dtype float8_e4m3fn", lambda: sb.exp(HALF.astype(ml_dtypes.float8_e4m3fn))),
        ("x has the dtype float64, but must be of float32", lambda: sb.convert(np.ones(2), np.float64)),
        ("out has the dtype float64, but x has float16", lambda: sb.convert(HALF, np.float64)),
        ("either dtype or out", lambda: sb.convert(HALF)),
    ],
)
def test_a_wrong_dtype_is_named(text, call):
    with pytest.raises(TypeError, match=text):
        call()


@pytest.mark.parametrize(
    "call",
    [
        F.linear,
        lambda x, w: F.linear(x, x, w[0]),
        lambda x, w: F.layer_norm(x, (2,), w[0]),
        lambda x, w: torch.lerp(x, x, w),
    ],
)
def test_the_pytorch_mode_refuses_a_16_bit_operand(call):
    x, w = torch.ones(2, 2), torch.ones(2, 2, dtype=torch.bfloat16)
    with pytest.raises(TypeError, match="bfloat16"), invariant():
        call(x, w)
