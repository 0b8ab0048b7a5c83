"""Padding before more keys than a block of a product."""

import warnings

import pytest
import torch
from support import bits
from torch.nn import functional as F

import samebits as sb
from samebits.torch import PatternWarning, disable, enable, invariant

LOWEST = torch.finfo(torch.float32).min
LAYER, X = torch.nn.MultiheadAttention(16, 2, batch_first=True).eval(), torch.randn(1, 300, 16)


def attended(before, after):
    """As a softmax and a product."""
    x = F.pad(X, (0, 0, before, after))
    is_padding = F.pad(torch.zeros(1, 300, dtype=torch.bool), (before, after), value=True)
    return bits(LAYER(x, x, x, is_padding)[0][:, before : before + 300])


def test_left_padding_warns_once_and_right_padding_is_harmless():
    with invariant(), warnings.catch_warnings(record=True, action="always") as told:
        assert attended(0, 7) == attended(0, 0)
        assert not told
        assert attended(7, 0) != attended(0, 0) != attended(9, 0)
    assert [each.category for each in told] == [PatternWarning]
    assert 'method="exact"' in str(told[0].message)


@pytest.mark.filterwarnings("error")
def test_under_exact_no_padding_changes_a_bit():
    x, gaps = torch.randn(3000), torch.zeros(3000, 3)
    gaps[:, 1] = x
    with invariant(method="exact"):
        expected = attended(0, 0)
        assert attended(7, 5) == expected
        assert bits(gaps.sum()) == bits(x.sum()) == bits(sb.sum(x, method="exact"))
        assert bits(gaps.view(-1) @ gaps.view(-1)) == bits(x @ x)
        hidden = gaps.view(-1).masked_fill(gaps.view(-1) == 0, -torch.inf)
        assert bits(hidden.logsumexp(0)) == bits(x.logsumexp(0))
        assert bits(hidden.log_softmax(0)[1::3]) == bits(x.log_softmax(0))
    enable(method="exact")
    try:
        assert attended(9, 0) == expected
    finally:
        disable()
    with pytest.raises(ValueError, match="method is 'kahan'"):
        invariant(method="kahan")


@pytest.mark.parametrize("is_causal", [False, True])
def test_fused_attention_hides_leading_keys_of_the_lowest_bias(is_causal):
    q, k, v = torch.randn(3, 1, 2, 307, 8)
    bias = torch.randn(1, 2, 307, 307) + torch.where(torch.arange(307) < 7, LOWEST, 0)
    with invariant():
        padded = F.scaled_dot_product_attention(q, k, v, bias, is_causal=is_causal)
        alone = F.scaled_dot_product_attention(
            *(x[:, :, 7:] for x in (q, k, v)), bias[..., 7:, 7:], is_causal=is_causal
        )
        blind = F.scaled_dot_product_attention(q, k, v, torch.full((307,), LOWEST))
    assert bits(padded[:, :, 7:]) == bits(alone)
    # A query that sees no other key attends to these, as in PyTorch.
    torch.testing.assert_close(blind[:, :, 0], v.mean(2))
    if is_causal:
        torch.testing.assert_close(padded[:, :, 3], v[:, :, :4].mean(2))
