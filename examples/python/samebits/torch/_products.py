"""Linear layers and the matmul family."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from .. import _core
from . import _frozen
from ._arithmetic import add, mul
from ._autograd import record
from ._dtypes import is_integral, refuse_16_bits, require_float
from ._gradient_sums import add_products, unbroadcast
from ._handlers import HANDLERS, covers
from ._kernels import context, product, product_method
from ._parameter_gradients import leaf_behind
from ._policy import current
from ._shared_tensors import is_in_shared_graph, is_parameter, is_shared


def linear_gradients(g: Tensor, x: Tensor, weight: Tensor, bias: Tensor | None) -> tuple[Tensor | None, ...]:
    dx = product(g, weight) if x.requires_grad else None
    return dx, add_products(weight, g, x), unbroadcast(bias, g)


@covers("linear")
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    return _linear(input, weight, bias, weight)


def _linear(input: Tensor, weight: Tensor, bias: Tensor | None, stored: Tensor) -> Any:
    """`stored` is the weight or its transpose, as the model holds it."""
    require_float("linear", input)
    *lead, _ = input.shape
    *outputs, _ = weight.shape
    if len(outputs) != 1 or (bias is not None and [*bias.shape] != outputs):
        out = matmul(input, weight.t())
        return out if bias is None else add(out, bias)
    refuse_16_bits("linear", weight, bias)
    out = input.new_empty(lead + outputs)
    method = product_method()
    if method == "blocked" and (
        packed := _frozen.packed_for((stored, bias), stored is weight, lambda: _core.PackedLinear(weight, bias))
    ):
        packed(context(), input, out)
    else:
        _core.linear(context(), method, input, weight, bias, out)
    inputs = (input, weight, bias)
    return record(out, inputs, linear_gradients, F.linear, inputs)


def _activation_gradient(operand: Tensor, left: Tensor, right: Tensor) -> Tensor | None:
    """left @ right, for an operand that is not a weight."""
    if not operand.requires_grad:
        return None
    if current.block is not None and (is_parameter(operand) or is_shared(operand)) and not is_in_shared_graph():
        current.block.refuse(
            "the backward pass of matmul for a parameter or a shared tensor of more than two axes",
            "Multiply by each of its matrices in turn, or train under samebits.torch.enable()",
        )
    gradient = product(left, right)
    return unbroadcast(operand, gradient.reshape(*gradient.shape[:-2], -1) if operand.dim() == 1 else gradient)


def _matmul_gradients(a: Tensor, b: Tensor, g: Tensor) -> tuple[Tensor | None, Tensor | None]:
    """Of two matrices, the right one is the weight, unless only the left one is a parameter."""
    left, right = a, b
    if b.dim() == 1:
        right, g = b[:, None], g[..., None]
    if a.dim() == 1:
        left, g = a[None], g[..., None, :]
    # Its exact gradient is right whether it is a weight or an input.
    is_lone_leaf = a.requires_grad and not b.requires_grad and not is_parameter(b) and leaf_behind(a) is not None
    a_is_fixed, b_is_fixed = (
        is_parameter(x) or (current.block is not None and x.dim() <= 2 and is_shared(x)) for x in (a, b)
    )
    a_is_weight = a.dim() <= 2 and (a_is_fixed or b.dim() > 2 or is_lone_leaf)
    b_is_weight = b.dim() <= 2 and (b_is_fixed or (not a_is_weight and a.dim() > 1))
    wide_right = right.expand(*g.shape[:-2], -1, -1)
    wide_left = left.expand(*g.shape[:-2], -1, -1)
    return (
        add_products(a, g.mT, wide_right.mT) if a_is_weight else _activation_gradient(a, g, right.mT),
        add_products(b, wide_left, g) if b_is_weight else _activation_gradient(b, left.mT, g),
    )


@covers("matmul", "linalg_matmul")
def matmul(input: Tensor, other: Tensor) -> Any:
    if is_integral(input):
        return NotImplemented
    require_float("matmul", input)
    if other.dtype != input.dtype:
        # The operator would hide a TypeError.
        raise ValueError(f"matmul: other has the dtype {other.dtype}, but input has {input.dtype}")
    inputs = (input, other)
    return record(product(*inputs), inputs, lambda g, *_: _matmul_gradients(input, other, g), torch.matmul, inputs)


@covers("__rmatmul__")
def rmatmul(input: Tensor, other: Tensor) -> Any:
    return matmul(other, input)


def _cover_with_ranks(name: str, *ranks: int) -> None:
    def handler(*operands: Tensor, **named: Tensor) -> Any:
        a, b = (*operands, *named.values()) if "input" not in named else (named.pop("input"), *named.values())
        if (a.dim(), b.dim()) != ranks or a.shape[:-2] != b.shape[:-2]:
            raise ValueError(
                f"{name} takes tensors of {ranks[0]} and {ranks[1]} axes, not {tuple(a.shape)} and {tuple(b.shape)}"
            )
        return matmul(a, b)

    HANDLERS[name] = handler


for _name, *_ranks in (("mm", 2, 2), ("bmm", 3, 3), ("mv", 2, 1), ("dot", 1, 1), ("vdot", 1, 1)):
    _cover_with_ranks(_name, *_ranks)


@covers("addmm", "addmv", "baddbmm")
def addmm(input: Tensor, *factors: Tensor, beta: float = 1, alpha: float = 1, **named: Tensor) -> Any:
    # Their names are in alphabetical order: mat1 and mat2, mat and vec, batch1 and batch2.
    a, b = (*factors, *(named[name] for name in sorted(named)))
    if is_integral(a):
        return NotImplemented
    if alpha == beta == 1 and b.dim() == 2 and input.shape == b.shape[1:]:
        return _linear(a, b.t(), input, b)
    scaled = matmul(a, b) if alpha == 1 else mul(matmul(a, b), alpha)
    return scaled if beta == 0 else add(scaled, input, alpha=beta)


@covers("outer", "ger")
def outer(input: Tensor, vec2: Tensor) -> Any:
    return mul(input[:, None], vec2)
