"""Cross-entropy, negative log likelihood and mean squared error."""

from typing import Any

from torch import Tensor
from torch.nn import functional as F

from .. import _core, _sums
from . import _batch, _reductions
from ._arithmetic import div, sub
from ._autograd import is_tracked, record
from ._dtypes import is_integral, require_float
from ._errors import UnsupportedError
from ._functions import square
from ._gradient_sums import unbroadcast
from ._handlers import covers
from ._kernels import apply, context, rows_of
from ._shared_tensors import as_mean_loss, is_of_weights
from ._softmax import log_softmax

# PyTorch's numbers for the reductions.
NONE, MEAN = 0, 1

GIVE_TOKENS = "give it to samebits.torch.batch as tokens"


def _global_count(name: str, samples: int) -> int:
    rows = _batch.named_rows(f"the mean of {name}")
    if rows is not None and samples != len(rows.ids):
        cure = "divide its sum by it yourself" if name == "mse_loss" else GIVE_TOKENS
        raise UnsupportedError(
            f"the mean of {name} over {samples} rows in a batch of {len(rows.ids)}, "
            f"whose global count is unknown: {cure}"
        )
    return samples if rows is None else rows.global_count


def _mean_loss(name: str, x: Tensor, target: Tensor, rows: Tensor, wanted: Tensor) -> Any:
    """This micro-batch's part of the mean. `rows` and `wanted` are `x` and `target` with a row for each sample."""
    count = _global_count(name, len(rows))
    losses, gradient = x.new_empty(len(rows)), x.new_empty(x.shape)
    _core.mean_loss(context(), name, rows, wanted, count, losses, gradient.view(rows.shape))
    out = apply("divide", _sums.sum(losses, method="exact"), count)

    def rule(g: Tensor) -> tuple[Tensor | None, ...]:
        scaled = apply("multiply", gradient, g)
        return unbroadcast(x, scaled), unbroadcast(target, scaled, -1.0)

    def plain(x: Tensor, target: Tensor) -> Tensor:
        total: Tensor = getattr(F, name)(x, target, reduction="sum")
        return total / (count * (x.shape[1:].numel() if name == "mse_loss" else 1))

    return as_mean_loss(record(out, (x, target), rule, plain))


def _require_labels(name: str, x: Tensor, target: Tensor, ignore_index: int) -> None:
    require_float(name, x)
    if target.shape != (x.shape[:1] + x.shape[2:] if x.dim() > 1 else ()):
        raise ValueError(f"{name}: target has the shape {tuple(target.shape)}, and input {tuple(x.shape)}")
    classes = x.shape[min(x.dim() - 1, 1)]
    wrong = target[((target < 0) | (target >= classes)) & (target != ignore_index)]
    if len(wrong) > 0:
        raise ValueError(f"{name}: target holds {int(wrong[0])}, but must be from 0 to {classes - 1}")


def labels_counted(target: Tensor, is_ignored: Tensor) -> int:
    """The divisor of a mean."""
    rows = _batch.named_rows("a mean loss")
    if rows is not None and rows.tokens is not None:
        own, count = target.numel() - int(is_ignored.sum()), int(rows.tokens.sum())
        if own > count or (own != count and not rows.is_split):
            raise ValueError(f"tokens counts {count} targets in the global batch, but {own} of these are not ignored")
        return count
    if rows is not None and is_ignored.any():
        raise UnsupportedError(f"a mean loss with ignored targets, whose global count is unknown: {GIVE_TOKENS}")
    samples = len(target) if target.dim() > 0 else 1
    return _global_count("nll_loss", samples) * target.shape[1:].numel() - int(is_ignored.sum())


def _has_tokens() -> bool:
    return (rows := _batch.rows()) is not None and rows.tokens is not None


@covers("nll_loss_nd", "nll_loss")
def nll_loss(
    input: Tensor, target: Tensor, weight: Tensor | None = None, reduction: int = MEAN, ignore_index: int = -100
) -> Any:
    if weight is not None or not is_integral(target):
        return NotImplemented
    _require_labels("nll_loss", input, target, ignore_index)
    axis = min(input.dim() - 1, 1)
    ignored = target == ignore_index
    # One element of each row, so its backward pass sums nothing.
    losses = (-input.gather(axis, target.long().masked_fill(ignored, 0).unsqueeze(axis))).squeeze(axis)
    losses = losses.masked_fill(ignored, 0)
    if reduction != MEAN:
        return losses if reduction == NONE else _reductions.sum(losses)
    return as_mean_loss(div(_reductions.sum(losses), labels_counted(target, ignored)))


@covers("cross_entropy_loss")
def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: int = MEAN,
    ignore_index: int = -100,
    label_smoothing: float = 0,
) -> Any:
    if weight is not None or label_smoothing != 0 or not is_integral(target):
        return NotImplemented
    _require_labels("cross_entropy", input, target, ignore_index)
    if (
        reduction == MEAN
        and input.dim() == 2
        and input.is_cpu
        and not (_has_tokens() or (target == ignore_index).any())
    ):
        return _mean_loss("cross_entropy", input, target, input, target.long().contiguous())
    return nll_loss(log_softmax(input, min(input.dim() - 1, 1)), target, None, reduction, ignore_index)


@covers("mse_loss")
def mse_loss(input: Tensor, target: Tensor, reduction: int = MEAN) -> Any:
    require_float("mse_loss", input)
    rows = _batch.rows()
    tracked = [x for x in (input, target) if is_tracked(x)]
    is_penalty = rows is not None and len(tracked) > 0 and all(map(is_of_weights, tracked))
    if (
        reduction == MEAN
        and rows is not None
        and not is_penalty
        and len(rows.ids) == 1
        and input.dim() == target.dim() <= 1
    ):
        # The one sample's axis may have been squeezed away.
        input, target = input[None], target[None]
    is_by_rows = input.dim() > 0 and input.shape == target.shape and (rows is None or rows.axis_in(input.shape) == 0)
    if reduction == MEAN and is_by_rows and not is_penalty and input.is_cpu and input.dtype == target.dtype:
        return _mean_loss("mse_loss", input, target, *(rows_of(x.detach(), x.dim() - 1) for x in (input, target)))
    losses = square(sub(input, target))
    return losses if reduction == NONE else _reductions.mean(losses) if reduction == MEAN else _reductions.sum(losses)
