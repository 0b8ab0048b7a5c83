"""What the array calls share: taking arguments, and making results of the same kind."""

import operator
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ._core import Context, most_axes

_Weights = TypeVar("_Weights")
#: A NumPy array, a PyTorch tensor, or any other DLPack tensor.
Array: TypeAlias = Any
#: One axis, several, or None for all.
Axes: TypeAlias = int | Sequence[int] | None

_DLPACK_CPU = 1
#: Device memory, and managed memory.
_DLPACK_CUDA = (2, 13)
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


@cache
def default_context() -> Context:
    return Context()


def is_tensor(x: object) -> bool:
    return "torch" in sys.modules and isinstance(x, sys.modules["torch"].Tensor)


def as_array(name: str, x: object) -> Array:
    """The same memory, as something with a shape that can be transposed."""
    if isinstance(x, np.ndarray | np.generic):
        if isinstance(x, np.ma.MaskedArray):
            raise TypeError(f"{name} is a masked array, whose mask would be ignored")
        return np.asarray(x)
    if is_tensor(x):
        return x
    if not hasattr(x, "__dlpack__") or not hasattr(x, "__dlpack_device__"):
        raise TypeError(f"{name} is a {type(x).__name__}, but must be a NumPy array or a DLPack tensor")
    return np.from_dlpack(x) if x.__dlpack_device__()[0] == _DLPACK_CPU else x


def is_on_gpu(x: Array) -> bool:
    if is_tensor(x):
        return bool(x.is_cuda)
    return (
        not isinstance(x, np.ndarray) and hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] in _DLPACK_CUDA
    )


def optional_array(name: str, x: object) -> Array:
    return None if x is None else as_array(name, x)


def result(like: Array, shape: Sequence[int], out: Array = None, integers: bool = False) -> Array:
    """`out`, which must have that shape, or else a new array."""
    if out is not None:
        out = as_array("out", out)
        if tuple(out.shape) != tuple(shape):
            raise ValueError(f"out has the shape {tuple(out.shape)}, but must have {tuple(shape)}")
        if is_tensor(out):
            if out.requires_grad:
                raise ValueError("out requires a gradient, which this call would not record")
            if not out.is_inference():
                sys.modules["torch"].autograd.graph.increment_version(out)
        return out
    if is_tensor(like):
        return like.new_empty(shape, dtype=sys.modules["torch"].int64 if integers else None)
    if not isinstance(like, np.ndarray):
        raise TypeError(f"out must be given for a {type(like).__name__} that is not on the CPU")
    return np.empty(shape, np.int64 if integers else like.dtype)


def state_copy(name: str, state: Array, x: Array, shape: Sequence[int]) -> Array:
    """A new array like `x` for a recurrent network to advance: `state`, or zeros for None."""
    copy = result(x, shape)
    if state is not None:
        state = as_array(name, state)
        if state.dtype != copy.dtype:
            raise TypeError(f"{name} has the dtype {state.dtype}, but x has {copy.dtype}")
        if state.shape != copy.shape:
            raise ValueError(f"{name} has the shape {tuple(state.shape)}, but must have {tuple(copy.shape)}")
    copy[...] = 0 if state is None else state.detach() if is_tensor(state) else state
    return copy


def pair_of(out: object) -> tuple[Array, Array]:
    """The `out` of a call with two results. Either may be None."""
    if out is None:
        return None, None
    if not isinstance(out, tuple | list) or len(out) != 2:
        raise TypeError("out must be a pair of arrays")
    return out[0], out[1]


def promoted_result(inputs: Sequence[Array], shape: Sequence[int], out: Array) -> Array:
    """As `result`, like the first input. If that is 16-bit and another has another dtype, a new array is of float32."""
    like = inputs[0]
    if out is None and (is_tensor(like) or isinstance(like, np.ndarray)) and like.itemsize == 2:
        names = {str(getattr(each, "dtype", None)).removeprefix("torch.") for each in inputs}
        if len(names) > 1:
            like = like.new_empty(0).float() if is_tensor(like) else np.empty(0, np.float32)
    return result(like, shape, out)


def number_beside(out: Array, number: float) -> Array:
    """As an input of a call on a GPU, which takes arrays alone. Beside 16-bit tensors it is of float32."""
    torch = sys.modules["torch"]
    dtype = torch.float32 if out.itemsize == 2 else out.dtype
    # PyTorch refuses to fill a tensor with a number that overflows, but converts one.
    may_overflow = abs(number) > _LARGEST_FLOAT32
    return out.new_full((), float(number), dtype=torch.float64 if may_overflow else dtype).to(dtype)


def broadcast_shape(**shapes: Sequence[int]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes.values())
    except (ValueError, RuntimeError):
        for name, shape in shapes.items():
            if len(shape) > most_axes:
                raise ValueError(f"{name} has more than {most_axes} axes") from None
        listed = " and ".join(f"{name} has {tuple(shape)}" for name, shape in shapes.items())
        raise ValueError(f"the shapes do not broadcast: {listed}") from None


def checked_axes(axis: Axes, rank: int) -> list[int]:
    """From 0, in ascending order. None stands for all."""
    given = range(rank) if axis is None else axis if isinstance(axis, Sequence) else [axis]
    axes = {each % rank for each in given if -rank <= each < rank}
    if len(axes) != len(given):
        raise ValueError(f"axis is {axis}, but must name distinct axes of an array that has {rank}")
    return sorted(axes)


def axis_bits(axes: Sequence[int]) -> int:
    return sum(1 << axis for axis in axes)


def require_axes(name: str, x: Array, least: int) -> None:
    if x.ndim < least:
        raise ValueError(f"{name} has the shape {tuple(x.shape)}, but needs at least {least} axes")


def integer_of(name: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, but must be an integer") from None


def passes_of(kind: type[_Weights], layers: Any) -> list[_Weights]:
    """The weights of each direction of each layer of a recurrent network."""
    if not isinstance(layers, Iterable):
        raise TypeError(f"layers is of type {type(layers).__name__}, but must be {kind.__name__} or a list of them")
    passes = [layers] if isinstance(layers, kind) else [kind(*each) for each in layers]
    if not passes:
        raise ValueError("layers is empty")
    return passes


def integers_of(name: str, values: object) -> Array:
    """Any integers, as contiguous int64 in host memory."""
    if is_on_gpu(values):
        raise ValueError(f"{name} is on a GPU, but must be in host memory")
    found = np.asarray(values)
    if found.size > 0 and found.dtype.kind not in "iu":
        raise TypeError(f"{name} has the dtype {found.dtype}, but must hold integers")
    return np.ascontiguousarray(found, np.int64)


def integers_beside(x: Array, integers: Array) -> Array:
    """For a call that reads them where `x` is. PyTorch can take them there, and another library's must be there."""
    if not (is_tensor(x) and x.is_cuda):
        return integers
    torch = sys.modules["torch"]
    if isinstance(integers, np.ndarray):
        return torch.from_numpy(integers.copy()).to(x.device)
    is_narrow = is_tensor(integers) and integers.dtype in (torch.uint8, torch.int8, torch.int16, torch.int32)
    return integers.long() if is_narrow else integers
