"""The pinned calls that are new in release 0.3: its layers, and the formulas of the table."""

import torch
from torch import nn
from torch.nn import functional as F

from .case import Case
from .cases import LONG, POSITIVE, ROWS, X, call, indices, initialized
from .operands import Module, computed, constant, parameter

CASES = {}
IMAGE = computed(3, 4, 9, 7)


def pin(name, function, *args, rows=None, **options):
    assert name not in CASES
    CASES[name] = Case(function, list(args), options, rows, True)


for function in (torch.exp2, torch.expm1, torch.log2, torch.log1p, torch.erfc, torch.sin, torch.cos):
    pin(function.__name__, function, X)
for function in (F.mish, F.hardsigmoid, F.hardswish, F.elu, F.selu, F.celu, F.softplus, F.logsigmoid, F.softshrink):
    pin(function.__name__, function, X)
for name in "tan asin acos atan sinh cosh asinh acosh atanh log10 sinc erfinv lgamma digamma logit".split():  # noqa: SIM905
    pin(name, getattr(torch, name), constant(3, 37))
for name in ("atan2", "hypot", "logaddexp", "logaddexp2", "xlogy", "fmod", "remainder", "floor_divide"):
    pin(name, getattr(torch, name), constant(3, 37), constant(37))
pin("pow, 0.3", torch.pow, POSITIVE, 0.3)
pin("cumsum", torch.cumsum, X, 1)
pin("logcumsumexp", torch.logcumsumexp, constant(3, 37), 1)
pin("norm, of order 3", torch.linalg.vector_norm, X, 3, 1)
pin("var, a fractional correction", torch.var, X, 1, correction=0.5)
pin("scatter_add", torch.scatter_add, X, 1, indices(5, 3, 37), X)
pin("scatter_reduce, a mean", torch.scatter_reduce, constant(3, 37), 1, indices(5, 3, 37), constant(3, 37), "mean")
pin("indexing that repeats a computed element", lambda x, at: x[:, at], X, indices(5, 20))
pin(
    "linspace and arange",
    lambda x: (torch.linspace(0.1, 7, 37, dtype=x.dtype), torch.arange(0.1, 7, 0.3, dtype=x.dtype)),
    X,
)
pin("einsum, a diagonal", torch.einsum, "bii,i->b", computed(3, 5, 5), parameter(5))

for axes in (1, 2, 3):
    x = computed(3, 4, *(5, 4, 3)[:axes])
    pin(f"conv{axes}d", getattr(F, f"conv{axes}d"), x, parameter(6, 2, *[2] * axes), parameter(6), 2, 1, 1, 2)
    pin(
        f"conv_transpose{axes}d", getattr(F, f"conv_transpose{axes}d"), x, parameter(4, 3, *[3] * axes), parameter(3), 2
    )
pin("convolution", torch.convolution, computed(3, LONG, 2), parameter(2, LONG, 2), None, [1], [1], [1], False, [0], 1)
pin("batch_norm, training", F.batch_norm, IMAGE, None, None, parameter(4), parameter(4), True)
pin("batch_norm", F.batch_norm, IMAGE, constant(4), constant(4, is_positive=True), parameter(4), parameter(4))
pin("group_norm", F.group_norm, IMAGE, 2, parameter(4), parameter(4))
pin("instance_norm", F.instance_norm, IMAGE, weight=parameter(4))
pin("max_pool2d", F.max_pool2d, constant(3, 4, 9, 7), 3, 2, 1)
pin("avg_pool2d", F.avg_pool2d, IMAGE, 3, 2, 1)
pin("interpolate", F.interpolate, IMAGE, (5, 11), mode="bilinear")

for kind, options in (("LSTM", {}), ("RNN", {}), ("RNN", {"nonlinearity": "relu"})):
    name, network, cell = " ".join([kind, *options.values()]), getattr(nn, kind), getattr(nn, f"{kind}Cell")
    layers = Module(lambda network=network, options=options: network(6, 5, 2, bidirectional=True, **options))
    pin(name, lambda network, x: network(x)[0], layers, computed(4, 3, 6))
    pin(f"{name}, a cell", call, Module(lambda cell=cell, options=options: cell(6, 5, **options)), computed(3, 6))

pin("ctc_loss", F.ctc_loss, computed(9, 3, 5), indices(4, 3, 3) + 1, [9, 7, 8], [3, 1, 2], reduction="none")
pin("cdist", torch.cdist, constant(3, 37), constant(5, 37))
pin("cross_entropy, smoothed", F.cross_entropy, X, indices(37, 3), label_smoothing=0.1, rows=ROWS)
pin("cross_entropy, weighted", F.cross_entropy, X, indices(37, 3), constant(37, is_positive=True))
for function in (F.l1_loss, F.smooth_l1_loss, F.huber_loss, F.binary_cross_entropy_with_logits, F.soft_margin_loss):
    pin(function.__name__, function, X, constant(3, 37), rows=ROWS)
for name in ("exponential_", "log_normal_", "cauchy_"):
    pin(name, lambda x, name=name: getattr(x, name)(), constant(3, 37), rows=ROWS)
pin("gamma", lambda x: torch._standard_gamma((indices(9, 3, 37) + 1).to(x.dtype) / 4), X, rows=ROWS)
for replaces in (True, False):
    pin(
        f"multinomial, {replaces}",
        lambda x, r=replaces: (indices(9, 3, 37) + 1).to(x.dtype).multinomial(4, r),
        X,
        rows=ROWS,
    )

for how, make in {
    "convolutions": lambda: nn.Sequential(nn.Conv2d(4, 6, 3, groups=2), nn.ConvTranspose1d(3, 5, 2)),
    "LSTM and RNN": lambda: nn.Sequential(nn.LSTM(7, 5, proj_size=3), nn.LSTMCell(7, 5), nn.RNN(7, 5)),
    "norms of channels": lambda: nn.Sequential(nn.BatchNorm2d(3), nn.GroupNorm(1, 3)),
}.items():
    CASES[f"initialize, {how}"] = Case(initialized, [Module(make)], {}, None, False)
