"""Each covered operation, forwards and backwards: beside PyTorch, and against itself in other batches."""

import copy

import pytest
import torch
from operations import OPERATIONS, Parameters
from support import HERE, bits, isa_environment, run_python

import samebits as sb
from samebits.torch import batch, invariant

SAMPLES = 7


def run(name, p, x, parts):
    """The results, the input's gradient and the parameters', with the batch in these parts."""
    p, x = copy.deepcopy(p), x.clone()
    outs, gradients = [], []
    for ids in torch.arange(SAMPLES).split(parts or SAMPLES):
        own = x[ids].requires_grad_()
        if parts is None:
            out = OPERATIONS[name](own, p)
        else:
            with invariant(), batch(ids, SAMPLES, 0):
                out = OPERATIONS[name](own, p)
        weights = torch.arange(out.shape[1:].numel()).view(out.shape[1:]) % 7 - 2.5
        out.backward(weights.to(out.dtype).expand_as(out))
        outs.append(out.detach())
        gradients.append(own.grad)
    return [torch.cat(outs), torch.cat(gradients), *(w.grad for w in p.parameters() if w.grad is not None)]


def problem(dtype):
    torch.manual_seed(3)
    with invariant():
        return Parameters().to(dtype), torch.randn(SAMPLES, 5, 8, dtype=dtype)


@pytest.mark.parametrize("name", OPERATIONS)
def test_results_and_gradients_agree_with_pytorch(name):
    p, x = problem(torch.float64)
    torch.testing.assert_close(run(name, p, x, [SAMPLES]), run(name, p, x, None), rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", OPERATIONS)
def test_results_and_gradients_do_not_depend_on_the_batch(name):
    p, x = problem(torch.float32)
    whole = list(map(bits, run(name, p, x, [SAMPLES])))
    assert list(map(bits, run(name, p, x, [1] * SAMPLES))) == whole
    assert list(map(bits, run(name, p, x, [2, 5]))) == whole


@pytest.mark.parametrize("name", OPERATIONS)
def test_inference_mode_gives_the_same_bits(name):
    p, x = problem(torch.float32)
    with invariant():
        expected = OPERATIONS[name](x, p)
        with torch.inference_mode():
            assert bits(OPERATIONS[name](x, p)) == bits(expected)


def digests():
    p, x = problem(torch.float32)
    return [[sb.digest(each) for each in run(name, p, x, [SAMPLES])] for name in OPERATIONS]


def test_results_and_gradients_do_not_depend_on_the_isa():
    script = "import test_operations; print(test_operations.digests())"
    assert run_python("-c", script, env=isa_environment("portable"), cwd=HERE) == f"{digests()}\n"
