"""Operators that the table computes on a GPU, each of a square matrix."""

import torch
from torch.nn import functional

OPERATORS = {
    "arithmetic": lambda x: (x + 0.1) * x / 3,
    "mm": lambda x: x @ x,
    "bmm": lambda x: x[None] @ x[None],
    "addmm": lambda x: torch.addmm(x[0], x, x),
    "addbmm": lambda x: torch.addbmm(x, x[None], x[None]),
    "addr": lambda x: torch.addr(x, x[0], x[1]),
    "cross": lambda x: torch.linalg.cross(x[:, :3], x[:, 1:4]),
    "sum": lambda x: x.sum((0, 1)),
    "var_mean": lambda x: torch.var_mean(x, 0)[0],
    "nansum": lambda x: x.nansum(0),
    "trace": torch.trace,
    "renorm": lambda x: x.renorm(2, 0, 1),
    "logcumsumexp": lambda x: x.logcumsumexp(0),
    "cdist": lambda x: torch.cdist(x, x, 1),
    "softmax": lambda x: x.softmax(0),
    "native_layer_norm": lambda x: torch.native_layer_norm(x, [len(x)], x[0], x[1], 1e-5)[2],
    "weight_norm": lambda x: torch._weight_norm_interface(x, x[:, :1])[0],
    "pow": lambda x: x.abs() ** x,
    "power of a number": lambda x: 2**x,
    "atan2": lambda x: torch.atan2(x, x.T),
    "round to decimals": lambda x: x.round(decimals=2),
    "logit": lambda x: x.logit(1e-3),
    "mvlgamma": lambda x: (x.abs() + 2).mvlgamma(2),
    "polygamma": lambda x: x.polygamma(1),
    "prelu": lambda x: functional.prelu(x, x[0]),
    **{name: getattr(torch, name) for name in ["tan", "atan", "sinh", "cosh", "asinh", "sinc", "lgamma", "digamma"]},
    **{name: lambda x, name=name: getattr(torch, name)(x, x.T) for name in ("hypot", "logaddexp")},
    **{name: getattr(functional, name) for name in ["gelu", "elu", "softplus", "logsigmoid", "softshrink", "glu"]},
}
