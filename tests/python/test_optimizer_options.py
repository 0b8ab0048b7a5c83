"""The package's optimisers apply or refuse each of PyTorch's options, and exchange their state with PyTorch's."""

import copy
import inspect

import pytest
import torch
from support import bits

from samebits.torch import UnsupportedError, optim

OPTIONS = [
    ("SGD", {"momentum": 0.5}),
    ("SGD", {"maximize": True, "weight_decay": 0.1}),
    ("SGD", {"momentum": 0.5, "dampening": 0.5, "weight_decay": 0.1}),
    ("SGD", {"momentum": 0.5, "nesterov": True, "foreach": True}),
    ("Adam", {}),
    ("Adam", {"amsgrad": True, "betas": (0.5, 0.5), "weight_decay": 0.1}),
    ("Adam", {"decoupled_weight_decay": True, "weight_decay": 0.1, "maximize": True}),
    ("AdamW", {"amsgrad": True, "betas": (0.5, 0.5), "weight_decay": 0.1}),
]


def train(kind, options, first, second=None):
    weight = torch.nn.Parameter(torch.ones(5))
    optimizer = getattr(first, kind)([{"params": [weight], **options}], lr=0.1)
    for step in range(6):
        if step == 3 and second is not None:
            state, optimizer = copy.deepcopy(optimizer.state_dict()), getattr(second, kind)([weight], lr=9.0)
            optimizer.load_state_dict(state)
        weight.grad = (torch.arange(5.0) - 1.5) * 0.5**step
        optimizer.step()
    return weight.detach()


@pytest.mark.parametrize(("kind", "options"), OPTIONS)
def test_an_option_is_applied_and_the_state_goes_both_ways(kind, options):
    assert bits(train(kind, options, optim, optim)) == bits(train(kind, options, optim))
    for libraries in ((optim,), (optim, torch.optim), (torch.optim, optim)):
        torch.testing.assert_close(train(kind, options, *libraries), train(kind, options, torch.optim))


@pytest.mark.parametrize("kind", ["SGD", "Adam", "AdamW"])
def test_every_option_of_pytorchs_is_known(kind):
    weights = [torch.nn.Parameter(torch.ones(1))]
    theirs = getattr(torch.optim, kind)
    assert set(inspect.signature(theirs).parameters) - {"params"} <= set(getattr(optim, kind)(weights).defaults)
    with pytest.raises(UnsupportedError, match="differentiable"):
        getattr(optim, kind)(weights).load_state_dict(theirs(weights, differentiable=True).state_dict())


def test_a_state_of_release_0_2_loads():
    weight = torch.nn.Parameter(torch.ones(1))
    optimizer = optim.SGD([weight])
    group = {"lr": 0.5, "momentum": 0.5, "weight_decay": 0, "nesterov": False, "params": [0]}
    optimizer.load_state_dict({"state": {0: {"momentum_buffer": torch.ones(1)}}, "param_groups": [group]})
    weight.grad = torch.ones(1)
    optimizer.step()
    assert weight.item() == 0.25
