"""The table's formulas: as docs/contract-torch-table.md gives them, and beside PyTorch's in double."""

import math

import numpy as np
import pytest
import torch
from support import bits
from torch.nn import functional as F

import samebits as sb
from samebits.torch import invariant

X, Y = (sb.random.normal(sb.random.Stream(seed), 0, np.empty((3, 300), np.float32)) for seed in (1, 2))
WIDE, PLACES = X.astype(np.float64), np.arange(300) % 7
SIZE = abs(X - Y)
FORMULAS = {
    "tan": (lambda x, y: x.tan(), lambda: (sb.sin(WIDE) / sb.cos(WIDE)).astype("f")),
    "acos": (
        lambda x, y: (x / 8).acos(),
        lambda: sb.atan2(np.sqrt((1 - WIDE / 8) * (1 + WIDE / 8)), WIDE / 8).astype("f"),
    ),
    "atan": (lambda x, y: x.atan(), lambda: sb.atan2(X, 1)),
    "pow": (lambda x, y: x.abs() ** y, lambda: sb.pow(abs(X), Y)),
    "remainder": (lambda x, y: x % y, lambda: X % Y),
    "floor_divide": (lambda x, y: x // y, lambda: X // Y),
    "logaddexp": (torch.logaddexp, lambda: np.maximum(X, Y) + sb.log1p(sb.exp(-SIZE))),
    "elu": (lambda x, y: F.elu(x, 0.5), lambda: sb.elu(X, 0.5)),
    "selu": (lambda x, y: F.selu(x), lambda: sb.selu(X)),
    "softplus": (lambda x, y: F.softplus(x, 3), lambda: sb.softplus(X * 3) / 3),
    "cumsum": (lambda x, y: x.cumsum(1), lambda: sb.cumsum(X, 1)),
    "norm": (lambda x, y: x.norm(3, 1), lambda: sb.pow(sb.sum(abs(X) * abs(X) * abs(X), 1), 1 / 3)),
    "index_add": (
        lambda x, y: x.index_add(1, torch.from_numpy(PLACES), y),
        lambda: sb.scatter_add(X.copy(), PLACES, Y, 1),
    ),
    "huber": (F.huber_loss, lambda: sb.mean(np.where(SIZE < 1, 0.5 * SIZE * SIZE, SIZE - 0.5))),
    "arange": (lambda x, y: torch.arange(0.1, 9, 0.3), lambda: sb.fma(np.arange(30.0), 0.3, 0.1).astype("f")),
    "interpolate": (
        lambda x, y: F.interpolate(x[None], 77, mode="linear"),
        lambda: sb.resize(X[None], 77, mode="linear"),
    ),
    "convolution": (lambda x, y: F.conv1d(x[None], y[None, :, :99]), lambda: sb.convolution(X[None], Y[None, :, :99])),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_the_page_gives_the_bits(name):
    call, formula = FORMULAS[name]
    with invariant():
        found = call(torch.from_numpy(X), torch.from_numpy(Y))
    assert bits(found) == bits(formula())


@pytest.mark.parametrize(
    "name",
    [
        *(
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "asinh",
            "acosh",
            "atanh",
            "log10",
            "erfinv",
            "logit",
            "lgamma",
        ),
        *(
            "digamma",
            "special_ndtri",
            "special_entr",
            "hypot",
            "logaddexp",
            "logaddexp2",
            "xlogy",
            "fmod",
            "floor_divide",
        ),
    ],
)
def test_a_function_is_accurate_in_double_and_knows_the_special_values(name):
    sizes = torch.cat([torch.logspace(-300, 300, 121, dtype=torch.float64), torch.linspace(0.013, 30, 500).double()])
    x = torch.cat([sizes, -sizes, torch.tensor([0, -0.0, 1, -1, 1 - 2**-20, math.inf, -math.inf, math.nan])])
    operator = getattr(torch.ops.aten, name)
    operands = [x, x.roll(3)][
        : 2 if name in ("hypot", "logaddexp", "logaddexp2", "xlogy", "fmod", "floor_divide") else 1
    ]
    with invariant():
        found = operator(*operands)
    # With gaps between the values PyTorch takes the C library's functions, which have the whole range.
    expected = operator(*(each.repeat_interleave(2)[::2] for each in operands))
    torch.testing.assert_close(found, expected, rtol=1e-12, atol=1e-13 if "gamma" in name else 0, equal_nan=True)


def test_a_distance_and_its_gradient_do_not_depend_on_the_batch():
    def run(count):
        x = torch.from_numpy(X).view(-1, 10)[:count].clone().requires_grad_()
        with invariant():
            y = torch.cdist(x, torch.from_numpy(Y[:, :10]))
        y.sum().backward()
        return bits(y[:2]), bits(x.grad[:2])

    assert run(2) == run(90)
