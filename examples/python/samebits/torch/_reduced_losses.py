"""Every other loss, as its terms and then their sum or mean. So inside `batch` a mean is over the global count."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _sums
from . import _batch
from ._dtypes import is_integral
from ._errors import UnsupportedError
from ._losses import MEAN, NONE, labels_counted
from ._policy import current
from ._private import OPERATOR_TYPES, arguments_of, without_dispatch_modes, without_function_modes
from ._shared_tensors import as_mean_loss

#: They take labels of classes, and some of those may not count.
CLASS_LOSSES = ("cross_entropy_loss", "nll_loss_nd")
LOSSES = (
    *CLASS_LOSSES,
    *("l1_loss", "smooth_l1_loss", "huber_loss", "soft_margin_loss", "multi_margin_loss", "kl_div", "poisson_nll_loss"),
    *("binary_cross_entropy", "binary_cross_entropy_with_logits", "hinge_embedding_loss", "cosine_embedding_loss"),
    *("margin_ranking_loss", "triplet_margin_loss"),
)


class UncountableError(UnsupportedError):
    """The divisor of a mean depends on the other micro-batches."""


def _total_weight(given: dict[str, Any]) -> Tensor | float:
    target, weight = given["target"], given["weight"]
    is_ignored = target == given["ignore_index"]
    if weight is None:
        try:
            return labels_counted(target, is_ignored)
        except UnsupportedError as error:
            raise UncountableError(error) from None
    rows = _batch.named_rows("a mean loss")
    if rows is not None and rows.tokens is not None and rows.tokens.shape == weight.shape:
        labels_counted(target, is_ignored)
        with without_function_modes(), without_dispatch_modes():
            counts = torch.from_numpy(rows.tokens).double()
            return float(_sums.dot(counts, weight.detach().double().cpu(), method="exact"))
    if rows is not None and (rows.is_split or rows.tokens is not None):
        raise UncountableError(
            "a mean loss with class weights, whose global total is unknown: give samebits.torch.batch the number of "
            "targets in each class as tokens"
        )
    total: Tensor = weight.take(target.long().masked_fill(is_ignored, 0)).masked_fill(is_ignored, 0).sum()
    return total


def reduced_loss(name: str, loss: Callable[..., Tensor], *args: Any, **options: Any) -> Any:
    """NotImplemented if nothing is to be reduced."""
    arguments = arguments_of(getattr(torch.ops.aten, name).default)
    given = {each.name: each.default_value for each in arguments}
    if not isinstance(loss, OPERATOR_TYPES):
        # The default of a function may differ from its operator's.
        given["reduction"] = NONE
    given |= dict(zip(given, args, strict=False)) | options
    reduction, given["reduction"] = given["reduction"], NONE
    if (reduction == NONE and (name not in CLASS_LOSSES or current.rows is None)) or len(given) != len(arguments):
        return NotImplemented
    # The terms' rows may be tokens, and no term has more than one of them.
    rows, current.rows = current.rows, None if name in CLASS_LOSSES else current.rows
    try:
        terms = loss(
            *(given[each.name] for each in arguments if not each.kwarg_only),
            **{each.name: given[each.name] for each in arguments if each.kwarg_only},
        )
    finally:
        current.rows = rows
    if reduction != MEAN:
        return terms if reduction == NONE else terms.sum()
    if name in CLASS_LOSSES and is_integral(given["target"]):
        return as_mean_loss(terms.sum() / _total_weight(given))
    return terms.mean()
