"""PyTorch on bfloat16 and float16, the short ways of inference, and language models through transformers."""

import contextlib

import pytest
import torch
from torch.nn import functional as F

import samebits as sb
import samebits.torch
from samebits.torch import UnsupportedError, batch, freeze, invariant


@contextlib.contextmanager
def enabled():
    samebits.torch.enable()
    try:
        yield
    finally:
        samebits.torch.disable()


def same(a, b):
    return a.dtype == b.dtype and a.shape == b.shape and sb.digest(a.detach()) == sb.digest(b.detach())


CALLS = {
    "add": lambda x, w: x + w[0],
    "add a number": lambda x, w: x + 0.1,
    "add with alpha": lambda x, w: torch.add(x, w[0], alpha=0.3),
    "add in place": lambda x, w: x.clone().add_(w[0]),
    "multiply": lambda x, w: w[0] * x,
    "multiply a transpose": lambda x, w: x.mT * x.mT,
    "multiply both ways": lambda x, w: x[..., :1] * w[0],
    "square": lambda x, w: x.pow(2),
    "cube": lambda x, w: x.pow(3),
    "rsqrt": lambda x, w: torch.rsqrt(x),
    "silu": lambda x, w: F.silu(x),
    "gelu": lambda x, w: F.gelu(x),
    "mean": lambda x, w: x.mean(-1, keepdim=True),
    "sum": lambda x, w: x.sum(1),
    "softmax": lambda x, w: x.softmax(-1),
    "layer_norm": lambda x, w: F.layer_norm(x, [300], w[0], w[1]),
    "linear": lambda x, w: F.linear(x, w, w[:, 0]),
    "linear of a view": lambda x, w: F.linear(x.transpose(0, 1), w, w[:, 0]),
    "addmm": lambda x, w: torch.addmm(w[:, 0], x[0], w.T),
    "matmul": lambda x, w: x @ x.mT,
    "attention": lambda x, w: F.scaled_dot_product_attention(
        x[None], x[None, :1], x[None, :1], is_causal=True, enable_gqa=True
    ),
    "masked attention": lambda x, w: F.scaled_dot_product_attention(x[None], x[None], x[None], w[:5, :5]),
}


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("name", CALLS)
def test_every_way_gives_float32s_result_rounded_once(name, dtype):
    torch.manual_seed(0)
    x, w = torch.randn(2, 5, 300).to(dtype), torch.randn(20, 300).to(dtype)
    with invariant():
        expected = sb.convert(CALLS[name](x.float(), w.float()), out=CALLS[name](x, w).clone())
    plain = CALLS[name](x, w)
    for block in (invariant, enabled):
        for gradients in (True, False):
            with torch.set_grad_enabled(gradients), block():
                found = CALLS[name](x, w)
            assert same(found, expected), (block, gradients)
            assert found.dtype == plain.dtype
            assert "attention" in name or found.stride() == plain.stride()


@pytest.mark.parametrize("block", [invariant, enabled])
def test_autocast_is_honoured(block):
    x, w = torch.randn(3, 300), torch.randn(5, 300)
    with block(), torch.autocast("cpu", torch.bfloat16):
        found = F.linear(x, w, w[:, 0])
    assert same(found, sb.linear(x.bfloat16(), w.bfloat16(), w[:, 0].bfloat16()))


def test_what_cannot_be_promised_in_16_bits_is_refused():
    layer, x = torch.nn.Linear(3, 2).bfloat16(), torch.ones(4, 3, dtype=torch.bfloat16)
    norm = torch.nn.BatchNorm1d(3).bfloat16()
    with invariant():
        loss = layer(x).sum()
        with pytest.raises(UnsupportedError):
            loss.backward()
        with pytest.raises(UnsupportedError, match="bfloat16"):
            norm(x)
        with pytest.raises(UnsupportedError, match="dtypes together"):
            x @ torch.ones(3, 2)
    assert layer.weight.grad is None


def tiny_llama():
    import transformers

    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 300, "num_attention_heads": 6, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=300, num_hidden_layers=2, initializer_range=0.1, pad_token_id=2, **sizes
    )
    return transformers.LlamaForCausalLM(config).bfloat16().eval()


def smollm2():
    import transformers

    return transformers.AutoModelForCausalLM.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.mark.parametrize("load", [tiny_llama, pytest.param(smollm2, marks=pytest.mark.slow)])
def test_generate_has_the_same_logits_alone_padded_and_without_a_cache(load):
    model = load()
    assert model.dtype is torch.bfloat16
    tokens = torch.randint(3, 300, (2, 300), generator=torch.Generator().manual_seed(0))
    mask = torch.ones_like(tokens)
    mask[1, :271] = 0

    def generate(tokens, mask, **options):
        return model.generate(
            tokens,
            attention_mask=mask,
            max_new_tokens=5,
            min_new_tokens=5,
            output_logits=True,
            return_dict_in_generate=True,
            **options,
        )

    def logits(*inputs, **options):
        return torch.stack(generate(*inputs, do_sample=False, **options).logits)[:, -1]

    short = tokens[1:, 271:], mask[1:, 271:]
    with invariant():
        alone = logits(*short)
        assert same(logits(tokens, mask), alone)
        assert same(logits(*short, use_cache=False), alone)
        freeze(model)
        assert same(logits(*short), alone)
    with enabled():
        assert same(logits(tokens, mask), alone)
    plain = logits(*short)[0]
    assert (alone[0] - plain).abs().max() < 0.05 * plain.abs().max()

    def sampled(inputs, ids, seed):
        with invariant(), batch(ids, 2, 0, seed=seed):
            return generate(*inputs, do_sample=True, temperature=3.0).sequences[-1, -5:].tolist()

    assert sampled(short, [7], 1) == sampled((tokens, mask), [3, 7], 1) != sampled(short, [7], 2)
    assert sampled(short, [7], 1) != sampled(short, [8], 1)
