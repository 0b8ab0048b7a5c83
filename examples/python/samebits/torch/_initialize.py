"""Initial weights that are the same on every CPU."""

import math
from collections.abc import Callable, Mapping
from typing import TypeAlias, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from .. import _core
from ._kernels import context, rows_of

_Model = TypeVar("_Model", bound=nn.Module)
Rule: TypeAlias = float | str | Callable[[Tensor, _core.Stream], object] | None

_CONVOLUTIONS = (nn.Conv1d, nn.Conv2d, nn.Conv3d, nn.ConvTranspose1d, nn.ConvTranspose2d, nn.ConvTranspose3d)
_BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm)
_INSTANCE_NORMS = (nn.InstanceNorm1d, nn.InstanceNorm2d, nn.InstanceNorm3d)
_NORMS = (nn.LayerNorm, nn.RMSNorm, nn.GroupNorm, *_BATCH_NORMS, *_INSTANCE_NORMS)
_RECURRENT_PARAMETERS = ("weight_ih", "weight_hh", "weight_hr", "bias_ih", "bias_hh")


def _scheme(name: str, fan_in: int = 0) -> Rule:
    return lambda values, stream: _core.initialize(
        context(), stream, rows_of(values, max(values.dim() - 1, 1)), name, fan_in
    )


def _normal(padding: int | None = None) -> Rule:
    def draw(values: Tensor, stream: _core.Stream) -> None:
        _core.draw(context(), "normal", stream, 0, None, 0, 1, rows_of(values, max(values.dim() - 1, 1)))
        if padding is not None:
            values[padding] = 0

    return draw


def _usual_rule(module: nn.Module, name: str) -> Rule:
    """PyTorch's distributions, or None."""
    if isinstance(module, nn.Linear) and name in ("weight", "bias"):
        return _scheme("fan_in_uniform", module.in_features)
    if isinstance(module, _CONVOLUTIONS) and name in ("weight", "bias"):
        return _scheme("fan_in_uniform", math.prod(module.weight.shape[1:]))
    if isinstance(module, nn.RNNBase | nn.RNNCellBase) and name.startswith(_RECURRENT_PARAMETERS):
        return _scheme("fan_in_uniform", module.hidden_size)
    if isinstance(module, nn.Embedding) and name == "weight":
        return _normal(module.padding_idx)
    if isinstance(module, _NORMS):
        return {"weight": 1.0, "bias": 0.0}.get(name)
    if isinstance(module, nn.MultiheadAttention):
        return _scheme("xavier_uniform") if name.endswith("proj_weight") else {"in_proj_bias": 0.0}.get(name)
    return None


def initialize(model: _Model, seed: int, rules: Mapping[str, Rule] | None = None) -> _Model:
    """Draws every parameter again, from the seed and its name, with the distribution that PyTorch gives it.

    It knows linear, convolutional and recurrent layers, the norms, Embedding and MultiheadAttention. Any other
    parameter needs an entry in `rules`, under its name: a number; "normal", "fan_in_uniform", or "xavier" or "kaiming"
    with "_uniform" or "_normal"; a function that fills a tensor, given that and a `samebits.random.Stream`; or None, to
    keep its values.
    """
    root: nn.Module = model.module if isinstance(model, DistributedDataParallel) else model
    rules = rules or {}
    parameters = dict(root.named_parameters())
    if strangers := sorted(rules.keys() - parameters.keys()):
        raise ValueError(f"rules names {strangers}, which the model does not have")
    drawn = []
    for name, parameter in parameters.items():
        owner, _, own_name = name.rpartition(".")
        rule = rules[name] if name in rules else _usual_rule(root.get_submodule(owner), own_name)
        if rule is None and name not in rules:
            raise ValueError(f"initialize does not know the parameter {name!r}: give it an entry in `rules`")
        if isinstance(rule, str):
            rule = _normal() if rule == "normal" else _scheme(rule)
        if rule is None:
            continue
        if nn.parameter.is_lazy(parameter):
            raise ValueError(f"the parameter {name!r} has no shape yet: run the model once before initialize")
        values = torch.zeros(parameter.shape or (1,), dtype=parameter.dtype, device="cpu")
        try:
            rule(values, _core.Stream(seed, name)) if callable(rule) else values.fill_(float(rule))
        except TypeError as error:
            error.add_note(f"In the rule for {name!r}. A function gets the tensor and a samebits.random.Stream.")
            raise
        drawn.append((parameter, values.view(parameter.shape)))
    with torch.no_grad():
        for parameter, values in drawn:
            parameter.copy_(values)
    return model
