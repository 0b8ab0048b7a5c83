"""Operators that the table computes on a GPU, each of a square matrix."""

import torch
from torch.nn import functional


def places(x):
    """With repeats."""
    return torch.arange(len(x), device=x.device) // 3


def indices(x):
    return places(x)[:, None].expand(x.shape)


OPERATORS = {
    "arithmetic": lambda x: (x + 0.1) * x / 3,
    "a number that overflows": lambda x: x.abs() * 1e40,
    "in place": lambda x: x.clone().mul_(0.1).add_(x.T).relu_(),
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
    "convolution": lambda x: functional.conv2d(x[None, None], x[:2, None, None, :3], x[0, :2], padding=1),
    "transposed convolution": lambda x: functional.conv_transpose1d(x[None], x[:, :2, None], stride=2),
    "avg_pool2d": lambda x: functional.avg_pool2d(x[None], 3, 2, 1, count_include_pad=False),
    "adaptive_avg_pool2d": lambda x: functional.adaptive_avg_pool2d(x[None], 3),
    "native_batch_norm": lambda x: torch.native_batch_norm(x, x[0], x[1], x[2], x[3].abs(), False, 0, 1e-5)[0],
    "native_group_norm": lambda x: torch.native_group_norm(x, x[0], x[1], *x.shape, 1, 2, 1e-5)[0],
    "cumsum": lambda x: x.cumsum(0),
    "scatter_add": lambda x: x.scatter_add(0, indices(x), x),
    "index_add": lambda x: x.index_add(1, places(x), x, alpha=0.3),
    "scatter_reduce to a mean": lambda x: x.scatter_reduce(0, indices(x), x, "mean", include_self=False),
    "scatter_reduce to a maximum": lambda x: x.scatter_reduce(0, indices(x), x, "amax"),
    "huber_loss": lambda x: functional.huber_loss(x, x.T),
    "binary_cross_entropy_with_logits": lambda x: functional.binary_cross_entropy_with_logits(x, x.T.sigmoid()),
    **{name: getattr(torch, name) for name in ["tan", "atan", "sinh", "cosh", "asinh", "sinc", "lgamma", "digamma"]},
    **{name: lambda x, name=name: getattr(torch, name)(x, x.T) for name in ("hypot", "logaddexp")},
    **{name: getattr(functional, name) for name in ["gelu", "elu", "softplus", "logsigmoid", "softshrink", "glu"]},
}

#: Likewise, where the table's kernel reads values or leaves the work to PyTorch, which fake tensors cannot show.
OPERATORS_ON_VALUES = {
    "max_pool1d": lambda x: functional.max_pool1d(x[None], 3, 2),
    "max_pool2d with indices": lambda x: functional.max_pool2d(x[None], 3, 2, return_indices=True)[1],
    "adaptive_max_pool2d": lambda x: functional.adaptive_max_pool2d(x[None], 3),
    "avg_pool3d with a divisor": lambda x: functional.avg_pool3d(x.view(1, 4, 5, -1), 2, divisor_override=3),
    "scatter with repeats": lambda x: x.scatter(0, indices(x)[:-2, :5], x.T),
    "scatter of integers": lambda x: indices(x).scatter(0, indices(x), x.argsort(0)),
    "index_copy with repeats": lambda x: x.index_copy(0, places(x), x.T),
    "index_put with repeats": lambda x: x.index_put((places(x),), x.T),
    "index_put that adds": lambda x: x.index_put((places(x).cpu(), places(x)), x[0], accumulate=True),
    "index_put of a number": lambda x: x.index_put((places(x),), torch.tensor(0.1, dtype=x.dtype), accumulate=True),
    "put": lambda x: x.put(places(x), x[0], accumulate=True),
    "embedding_bag": lambda x: functional.embedding_bag(places(x).view(4, -1), x, mode="mean"),
    "embedding_bag to a maximum": lambda x: functional.embedding_bag(places(x).view(4, -1), x, mode="max"),
    "cross_entropy with weights": lambda x: functional.cross_entropy(x, places(x), x[0].abs()),
    "multi_margin_loss": lambda x: functional.multi_margin_loss(x, places(x)),
    "pdist": functional.pdist,
    "linspace": lambda x: torch.linspace(0.1, 7, 9, device=x.device),
    "_foreach_add": lambda x: torch._foreach_add([x, x[0]], [x.T, x[1]], alpha=0.3)[0],
    "_foreach_exp": lambda x: torch._foreach_exp([x])[0],
}

#: Each takes a tensor, for its shape and its device.
DRAWS = {
    "rand": lambda x: torch.rand(x.shape, device=x.device),
    "randn_like": torch.randn_like,
    "normal": lambda x: torch.normal(x, x.abs()),
    "bernoulli": lambda x: x.sigmoid().bernoulli(),
    "dropout": functional.dropout,
    "native_dropout": lambda x: torch.native_dropout(x, 0.3, True)[0],
    "gamma": lambda x: torch._standard_gamma(x.abs()),
    **{name: lambda x, name=name: getattr(x.clone(), name)() for name in ("exponential_", "cauchy_", "log_normal_")},
}
