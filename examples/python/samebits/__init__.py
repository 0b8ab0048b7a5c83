"""Batch-invariant numerics: the same bits for any batch size, CPU and number of threads.

The calls take NumPy arrays and DLPack tensors of float32 or float64, with any strides, and release the GIL. Nothing is
cast, but elementwise calls, row operations and products take any mix of float32, bfloat16 and float16. For PyTorch
models, see `samebits.torch`.
"""

import importlib
from types import ModuleType

from . import _math, random
from ._accumulators import GradientAccumulator
from ._attention import attention, attention_backward
from ._channel_norms import (
    batch_norm,
    batch_norm_backward,
    batch_statistics,
    group_norm,
    group_norm_backward,
    instance_norm,
    instance_norm_backward,
)
from ._core import CarriedSum, Context, __version__, contract_version, has_cuda, self_check, usable_isas
from ._factorizations import qr
from ._layers import GruWeights, gemm, gru, layer_norm, linear, log_softmax, matmul, rms_norm, softmax
from ._lstm import LstmWeights, lstm, lstm_backward
from ._math import *  # noqa: F403
from ._math import pow as pow
from ._resampling import grid_sample, grid_sample_backward, resize, resize_backward
from ._scans import cumsum, gather, scatter_add, segment_max, segment_mean, segment_min, segment_sum
from ._sorting import argsort, sort, topk
from ._storage import convert
from ._sums import argmax, digest, dot, logsumexp, mean, norm2, sum, variance
from ._windows import (
    adaptive_average_pool,
    adaptive_average_pool_backward,
    adaptive_max_pool,
    adaptive_max_pool_backward,
    average_pool,
    average_pool_backward,
    convolution,
    convolution_backward,
    max_pool,
    max_pool_backward,
)

__all__ = [
    "CarriedSum",
    "Context",
    "GradientAccumulator",
    "GruWeights",
    "LstmWeights",
    "__version__",
    "adaptive_average_pool",
    "adaptive_average_pool_backward",
    "adaptive_max_pool",
    "adaptive_max_pool_backward",
    "argmax",
    "argsort",
    "attention",
    "attention_backward",
    "average_pool",
    "average_pool_backward",
    "batch_norm",
    "batch_norm_backward",
    "batch_statistics",
    "contract_version",
    "convert",
    "convolution",
    "convolution_backward",
    "cumsum",
    "digest",
    "dot",
    "gather",
    "gemm",
    "grid_sample",
    "grid_sample_backward",
    "group_norm",
    "group_norm_backward",
    "gru",
    "has_cuda",
    "instance_norm",
    "instance_norm_backward",
    "layer_norm",
    "linear",
    "log_softmax",
    "logsumexp",
    "lstm",
    "lstm_backward",
    "matmul",
    "max_pool",
    "max_pool_backward",
    "mean",
    "norm2",
    "qr",
    "random",
    "resize",
    "resize_backward",
    "rms_norm",
    "scatter_add",
    "segment_max",
    "segment_mean",
    "segment_min",
    "segment_sum",
    "self_check",
    "softmax",
    "sort",
    "sum",
    "topk",
    "usable_isas",
    "variance",
]
__all__ += _math.__all__


def __getattr__(name: str) -> ModuleType:
    """`samebits.torch` is imported when it is used, since PyTorch is optional."""
    if name != "torch":
        raise AttributeError(f"module 'samebits' has no attribute {name!r}")
    return importlib.import_module("samebits.torch")
