"""Grouped heads, windows, 16-bit arrays and the gradients of the array call."""

import pytest
import torch
from support import bits
from torch.nn import functional as F

import samebits as sb


def operands(batch, heads, key_heads, queries, keys, merged=False, dtype=torch.float32):
    torch.manual_seed(0)

    def one(count, length):
        x = torch.randn(batch, length, count, 12, dtype=dtype).transpose(1, 2)
        return x if merged else x.contiguous()

    return one(heads, queries), one(key_heads, keys), one(key_heads, keys)


@pytest.mark.parametrize("merged", [False, True])
@pytest.mark.parametrize("key_heads", [1, 2, 6])
@pytest.mark.parametrize("queries", [0, 1, 40])
def test_grouped_heads_and_a_window_are_repeated_heads_and_a_bias(merged, key_heads, queries):
    q, k, v = operands(3, 6, key_heads, queries, 300, merged)
    bias = torch.randn(3, 6, queries, 300)
    ages = torch.arange(queries)[:, None] + 300 - queries - torch.arange(300)
    repeated = (x.repeat_interleave(6 // key_heads, 1) for x in (k, v))
    expected = sb.attention(q, *repeated, bias=bias.masked_fill((ages < 0) | (ages >= 270), -torch.inf))
    assert bits(sb.attention(q, k, v, bias=bias, causal=True, window=270, grouped=True)) == bits(expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("queries", [1, 20])
def test_16_bit_arrays_give_floats_result_rounded_once(dtype, queries):
    q, k, v = operands(2, 4, 2, queries, 50, dtype=dtype)
    expected = sb.attention(q.float(), k.float(), v.float(), grouped=True)
    assert torch.equal(sb.attention(q, k, v, grouped=True), expected.to(dtype))
    assert bits(sb.attention(q.float(), k, v, grouped=True)) == bits(expected)


@pytest.mark.parametrize("key_heads", [1, 2, 4])
def test_the_gradients_are_close_to_pytorchs(key_heads):
    inputs = [x.requires_grad_() for x in operands(3, 4, key_heads, 270, 270, True, torch.float64)]
    g = torch.randn(3, 4, 270, 12, dtype=torch.float64)
    expected = torch.autograd.grad(F.scaled_dot_product_attention(*inputs, is_causal=True, enable_gqa=True), inputs, g)
    found = sb.attention_backward(*(x.detach() for x in inputs), g, causal=True, grouped=True)
    torch.testing.assert_close(found, expected)


def test_padding_after_a_sequence_changes_no_bit_of_its_gradients():
    q, k, v = operands(1, 2, 2, 400, 400)
    g, bias = torch.randn(1, 2, 400, 12), torch.zeros(400)
    g[:, :, 290:], bias[290:] = 0, -torch.inf
    alone = sb.attention_backward(*(x[:, :, :290] for x in (q, k, v, g)))
    for padded, expected in zip(sb.attention_backward(q, k, v, g, bias=bias), alone, strict=True):
        assert bits(padded[:, :, :290]) == bits(expected)


def test_bad_groups_and_windows_are_refused():
    q, k, v = operands(1, 3, 2, 2, 2)
    with pytest.raises(ValueError, match="its heads must divide those of q"):
        sb.attention(q, k, v, grouped=True)
    with pytest.raises(ValueError, match="do not broadcast"):
        sb.attention(q[:, :1].expand(1, 4, 2, 12), k, v)
    with pytest.raises(ValueError, match="needs grouped=True"):
        sb.attention_backward(q, k, v, q)
    with pytest.raises(ValueError, match="window needs causal"):
        sb.attention(k, k, v, window=1)
    with pytest.raises(ValueError, match="must be of float32"):
        sb.attention(k, k, v, bias=torch.zeros(2, dtype=torch.float16))
