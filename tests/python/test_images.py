"""The calls on images beside PyTorch and ONNX Runtime, by tolerance, forwards and backwards."""

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from array_calls import scattered
from onnx import helper
from support import bits
from torch.nn import functional

import samebits as sb

rng = np.random.default_rng(18)
CONTEXTS = [sb.Context(threads=3), *map(sb.Context, sb.usable_isas())]


def agree(theirs, forward, backward, *shapes, spread=1):
    """`backward` gets the inputs and then dy, and returns a gradient for each input."""
    for dtype, tolerance in ((np.float64, 1e-11), (np.float32, 1e-4)):
        inputs = [(spread * rng.standard_normal(shape)).astype(dtype) for shape in shapes]
        tensors = [torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in inputs]
        expected = theirs(*tensors)
        dy = rng.standard_normal(expected.shape).astype(dtype)
        gradients = torch.autograd.grad(expected, tensors, torch.from_numpy(dy).double())

        def results(given, ctx=None, dy=dy):
            found = backward(*given, dy, ctx=ctx)
            return [forward(*given, ctx=ctx), *(found if isinstance(found, tuple) else [found])]

        ours = results(inputs)
        for found, wanted in zip(ours, [expected.detach(), *gradients], strict=True):
            assert (found.dtype, found.shape) == (dtype, wanted.shape)
            np.testing.assert_allclose(found, wanted, atol=tolerance * max(1, float(wanted.abs().max())), rtol=0)
        for ctx in CONTEXTS:
            assert [bits(each) for each in results([scattered(each) for each in inputs], ctx)] == [
                bits(each) for each in ours
            ]


LAYERS = [
    ((2, 6, 30), (8, 3, 3), {"stride": 2, "padding": 1, "groups": 2}),
    ((2, 3, 17, 19), (20, 3, 7, 7), {"stride": 2, "padding": 3}),
    ((1, 20, 9, 8), (20, 1, 3, 3), {"padding": (2, 1), "dilation": (2, 1), "groups": 20}),
    ((1, 40, 4, 5, 6), (5, 40, 2, 3, 2), {"stride": (1, 2, 3)}),
]


@pytest.mark.parametrize(("x", "weight", "options"), LAYERS)
def test_a_convolution_agrees_with_pytorch(x, weight, options):
    agree(
        lambda *given: getattr(functional, f"conv{len(x) - 2}d")(*given, **options),
        lambda *given, ctx: sb.convolution(*given, **options, ctx=ctx),
        lambda x, weight, _, dy, ctx: sb.convolution_backward(x, weight, dy, **options, ctx=ctx),
        x,
        weight,
        weight[:1],
    )


@pytest.mark.parametrize(
    ("x", "weight", "more", "options"),
    [
        ((2, 6, 9), (6, 4, 4), 2, {"stride": 3, "padding": 2, "groups": 2}),
        ((1, 8, 5, 6), (8, 3, 5, 5), 1, {"stride": 2, "padding": 2}),
        ((1, 2, 3, 4, 3), (2, 3, 2, 3, 1), (0, 1, 0), {"stride": (2, 1, 3), "dilation": 2}),
    ],
)
def test_a_transposed_convolution_agrees_with_pytorch(x, weight, more, options):
    agree(
        lambda *given: getattr(functional, f"conv_transpose{len(x) - 2}d")(*given, output_padding=more, **options),
        lambda *given, ctx: sb.convolution(*given, transposed=True, output_padding=more, **options, ctx=ctx),
        lambda x, weight, _, dy, ctx: sb.convolution_backward(x, weight, dy, transposed=True, **options, ctx=ctx),
        x,
        weight,
        (weight[1] * options.get("groups", 1),),
    )


def run_onnx(operator, *inputs, **attributes):
    names = [f"input{i}" for i in range(len(inputs))]
    *given, out = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in [*names, "y"])
    graph = helper.make_graph([helper.make_node(operator, names, ["y"], **attributes)], operator, given, [out])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, dict(zip(names, inputs, strict=True)))[0]


def test_uneven_padding_agrees_with_onnx_runtime():
    x, weight = rng.standard_normal((2, 4, 9, 10), np.float32), rng.standard_normal((4, 4, 3, 4), np.float32)
    ours, theirs = {"padding": [(0, 2), (1, 0)], "stride": (2, 3)}, {"pads": [0, 1, 2, 0], "strides": [2, 3]}
    for found, wanted in [
        (sb.convolution(x, weight, **ours), run_onnx("Conv", x, weight, **theirs)),
        (sb.convolution(x, weight, transposed=True, **ours), run_onnx("ConvTranspose", x, weight, **theirs)),
        (sb.max_pool(x, 3, **ours), run_onnx("MaxPool", x, kernel_shape=[3, 3], **theirs)),
        (sb.average_pool(x, 3, count_padding=False, **ours), run_onnx("AveragePool", x, kernel_shape=[3, 3], **theirs)),
    ]:
        assert found.shape == wanted.shape
        np.testing.assert_allclose(found, wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("method", ["blocked", "exact"])
def test_a_16_bit_weight_gives_the_bits_of_its_values(dtype, method):
    x, weight = torch.randn(2, 5, 8, 8), torch.randn(7, 5, 3, 3).to(dtype)
    out = torch.empty(2, 7, 6, 6, memory_format=torch.channels_last)
    assert sb.convolution(x, weight, method=method, out=out) is out
    assert bits(out) == bits(sb.convolution(x, weight.float(), method=method))


@pytest.mark.parametrize("shape", [(2, 3, 20), (2, 20, 11, 12), (1, 2, 6, 7, 8)])
@pytest.mark.parametrize("round_up", [False, True])
def test_pooling_agrees_with_pytorch(shape, round_up):
    def of(name):
        return getattr(functional, f"{name}{len(shape) - 2}d")

    def check(theirs, name, *size, **options):
        forward, backward = getattr(sb, name), getattr(sb, f"{name}_backward")
        agree(
            theirs,
            lambda x, ctx: forward(x, *size, **options, ctx=ctx),
            lambda x, dy, ctx: backward(x, dy, *(size if options else ()), **options, ctx=ctx),
            shape,
        )

    window = {"stride": 2, "padding": 1, "round_up": round_up}
    check(lambda x: of("max_pool")(x, 3, 2, 1, 2, round_up), "max_pool", 3, dilation=2, **window)
    for counts in (False, True):
        check(
            lambda x, counts=counts: of("avg_pool")(x, 3, 2, 1, round_up, counts),
            "average_pool",
            3,
            count_padding=counts,
            **window,
        )
    size = 9 if round_up else 4
    check(lambda x: of("adaptive_max_pool")(x, size), "adaptive_max_pool", size)
    check(lambda x: of("adaptive_avg_pool")(x, size), "adaptive_average_pool", size)


@pytest.mark.parametrize("shape", [(9, 6), (3, 6, 20), (2, 6, 5, 7), (2, 6, 2, 3, 4)])
def test_the_norms_agree_with_pytorch(shape):
    shapes = shape, (6,), (6,)
    agree(
        lambda x, *affine: functional.batch_norm(x, None, None, *affine, True),
        lambda x, *affine, ctx: sb.batch_norm(x, *sb.batch_statistics(x, ctx=ctx), *affine, ctx=ctx),
        lambda x, weight, _, dy, ctx: sb.batch_norm_backward(x, *sb.batch_statistics(x), dy, weight, ctx=ctx),
        *shapes,
    )
    kept = np.arange(6) / 4, np.arange(1, 7) / 2
    agree(
        lambda x, *affine: functional.batch_norm(x, *map(torch.from_numpy, kept), *affine, eps=0.25),
        lambda x, *affine, ctx: sb.batch_norm(x, *np.array(kept, x.dtype), *affine, epsilon=0.25, ctx=ctx),
        lambda x, weight, _, dy, ctx: sb.batch_norm_backward(
            x, *np.array(kept, x.dtype), dy, weight, frozen=True, epsilon=0.25, ctx=ctx
        ),
        *shapes,
    )
    agree(
        lambda x, *affine: functional.group_norm(x, 2, *affine),
        lambda x, *affine, ctx: sb.group_norm(x, 2, *affine, ctx=ctx),
        lambda x, weight, _, dy, ctx: sb.group_norm_backward(x, 2, dy, weight, ctx=ctx),
        *shapes,
    )
    if len(shape) > 2:
        agree(
            lambda x, *affine: functional.instance_norm(x, None, None, *affine),
            sb.instance_norm,
            lambda x, weight, _, dy, ctx: sb.instance_norm_backward(x, dy, weight, ctx=ctx),
            *shapes,
        )


@pytest.mark.parametrize(
    ("shape", "theirs", "mode", "options"),
    [
        ((2, 3, 11, 13), "nearest", "nearest", {}),
        ((2, 3, 11, 13), "nearest-exact", "nearest_exact", {}),
        ((2, 3, 11), "linear", "linear", {}),
        ((1, 2, 4, 11, 3), "trilinear", "linear", {"align_corners": True}),
        *(
            ((2, 3, 11, 13), f"bi{mode}", mode, options)
            for mode in ("linear", "cubic")
            for options in ({}, {"align_corners": True}, {"antialias": True})
        ),
    ],
)
@pytest.mark.parametrize(("size", "scale"), [(5, None), (11, None), (23, None), (1, None), (None, 2), (None, 0.625)])
def test_resizing_agrees_with_pytorch(shape, theirs, mode, options, size, scale):
    agree(
        lambda x: functional.interpolate(x, size, scale, theirs, **options),
        lambda x, ctx: sb.resize(x, size, scale=scale, mode=mode, **options, ctx=ctx),
        lambda x, dy, ctx: sb.resize_backward(x, dy, scale=scale, mode=mode, **options, ctx=ctx),
        shape,
    )


@pytest.mark.parametrize("shape", [(8, 8), (8, 32)])
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_a_scale_that_leaves_an_axis_its_size_does_what_pytorchs_does(shape, antialias, mode):
    """PyTorch's own gradients are not those of its forward pass here, so ours answer to the adjoint."""
    x = torch.randn(2, 3, *shape, dtype=torch.float64)
    options = {"scale": 1.1, "mode": mode, "antialias": antialias}
    y = sb.resize(x, **options)
    torch.testing.assert_close(y, functional.interpolate(x, None, 1.1, f"bi{mode}", antialias=antialias))
    dy = torch.randn_like(y)
    torch.testing.assert_close((sb.resize_backward(x, dy, **options) * x).sum(), (y * dy).sum())


@pytest.mark.parametrize(
    ("x", "grid", "theirs", "mode"),
    [
        ((2, 3, 6, 7), (2, 5, 9, 2), "nearest", "nearest"),
        ((2, 3, 6, 7), (2, 5, 9, 2), "bilinear", "linear"),
        ((2, 3, 6, 7), (2, 5, 9, 2), "bicubic", "cubic"),
        ((1, 2, 3, 1, 5), (1, 4, 3, 5, 3), "bilinear", "linear"),
    ],
)
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align_corners", [False, True])
def test_sampling_on_a_grid_agrees_with_pytorch(x, grid, theirs, mode, padding, align_corners):
    options = {"mode": mode, "padding": padding, "align_corners": align_corners}
    agree(
        lambda *given: functional.grid_sample(*given, theirs, padding, align_corners),
        lambda *given, ctx: sb.grid_sample(*given, **options, ctx=ctx),
        lambda *given, ctx: sb.grid_sample_backward(*given, **options, ctx=ctx),
        x,
        grid,
        spread=1.5,
    )


X, W = np.ones((1, 4, 5), np.float32), np.ones((6, 4, 3), np.float32)


def test_an_empty_batch_is_valid():
    assert sb.convolution(X[:0], W).shape == (0, 6, 3)
    assert not sb.convolution_backward(X[:0], W, np.ones((0, 6, 3), np.float32))[1].any()
    assert sb.max_pool(X[:0], 2).shape == (0, 4, 2)
    assert sb.resize(X[:0], 9).shape == (0, 4, 9)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "4 groups do not divide", lambda: sb.convolution(X, W, groups=4)),
        (ValueError, "the kernel spans 7 positions", lambda: sb.convolution(X, W, dilation=3)),
        (ValueError, "the stride is 0", lambda: sb.convolution(X, W, stride=0)),
        (ValueError, "too large", lambda: sb.convolution(X, W, padding=2**70)),
        (ValueError, "one for each of 1 axes", lambda: sb.convolution(X, W, stride=(1, 1))),
        (ValueError, "must have 3", lambda: sb.convolution(X, W, output_padding=1)),
        (ValueError, "the padding leaves", lambda: sb.convolution(X, W[:4], transposed=True, padding=9)),
        (ValueError, "the same number of axes", lambda: sb.convolution(X, W[None])),
        (TypeError, "must be numbers", lambda: sb.convolution(X, W, padding="same")),
        (TypeError, "float64", lambda: sb.convolution(X, W.astype(float))),
        (TypeError, "float16", lambda: sb.convolution(X.astype(np.float16), W)),
        (TypeError, "float16", lambda: sb.convolution(X.astype(float), W.astype(np.float16))),
        (ValueError, "needs at least 3 axes", lambda: sb.max_pool(X[0], 2)),
        (ValueError, "the variance", lambda: sb.batch_norm(X, X[0, :, 0], None)),
        (ValueError, "3 groups do not divide", lambda: sb.group_norm(X, 3)),
        (TypeError, "either size or scale", lambda: sb.resize(X)),
        (ValueError, "mode is 'bilinear'", lambda: sb.resize(X, 3, mode="bilinear")),
        (ValueError, "scale is nan", lambda: sb.resize(X, scale=np.nan)),
        (ValueError, "a coordinate for each", lambda: sb.grid_sample(X, X)),
    ],
)
def test_bad_input_is_named(error, message, call):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (TypeError, "size is 1.5, but must be an integer", lambda: sb.resize(X, 1.5)),
        (TypeError, "groups is 2.0, but must be an integer", lambda: sb.group_norm(X, 2.0)),
        (TypeError, "axis is None, but must be an integer", lambda: sb.sort(X, None)),
        (TypeError, "layers is of type LSTM, but must be LstmWeights", lambda: sb.lstm(X, torch.nn.LSTM(3, 4))),
        (ValueError, "but that scale gives", lambda: sb.resize_backward(X, X, scale=2)),
    ],
)
def test_a_natural_mistake_is_named(error, message, call):
    with pytest.raises(error, match=message):
        call()
