"""The native module. Arrays are NumPy's or any DLPack tensor, and results go to `out`."""

import builtins
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

_Array: TypeAlias = Any
_General = TypeVar("_General", bound=Callable[..., Any])

__version__: str
contract_version: int
has_cuda: bool
most_axes: int

def usable_isas() -> list[str]: ...
def self_check() -> str: ...

class Context:
    def __init__(self, isa: str | None = None, threads: int = 1) -> None: ...
    @property
    def isa(self) -> str: ...
    @property
    def threads(self) -> int: ...

class Stream:
    def __init__(self, seed: int, purpose: int | str = 0, epoch: int = 0) -> None: ...

class GruForm:
    def __init__(self, bidirectional: bool, reverse: bool, reset_before: bool, /) -> None: ...

def map(ctx: Context, name: str, out: _Array, /, *inputs: _Array) -> None:
    """The inputs broadcast to `out`, and on the CPU may be numbers."""

def map_rows(
    ctx: Context, name: str, x: _Array, axes: int, weight: _Array, bias: _Array, epsilon: float, out: _Array, /
) -> None:
    """`axes` has a bit for each."""

def reduce(
    ctx: Context, name: str, method: str, x: _Array, y: _Array, axes: int, correction: int, out: _Array, /
) -> None:
    """Likewise."""

def gemm(ctx: Context, method: str, a: _Array, b: _Array, alpha: float, beta: float, out: _Array, /) -> None: ...
def linear(ctx: Context, method: str, x: _Array, weight: _Array, bias: _Array, out: _Array, /) -> None: ...
def attention(
    ctx: Context,
    q: _Array,
    k: _Array,
    v: _Array,
    bias: _Array,
    causal: bool,
    scale: float | None,
    out: _Array,
    window: int | None,
    /,
) -> None: ...
def attention_backward(
    ctx: Context,
    q: _Array,
    k: _Array,
    v: _Array,
    bias: _Array,
    causal: bool,
    scale: float | None,
    d_out: _Array,
    window: int | None,
    dq: _Array,
    dk: _Array,
    dv: _Array,
    /,
) -> None: ...
def gru(
    ctx: Context,
    x: _Array,
    state: _Array,
    weights: Sequence[_Array],
    out: _Array,
    batch_first: bool,
    form: GruForm,
    lengths: _Array,
    /,
) -> None:
    """`weights` has four for each pass, with None for a missing bias. `state` is updated in place."""

def sort(ctx: Context, x: _Array, axis: int, descending: bool, out: _Array, /) -> None: ...
def argsort(ctx: Context, x: _Array, axis: int, descending: bool, out: _Array, /) -> None: ...
def topk(ctx: Context, x: _Array, k: int, axis: int, smallest: bool, values: _Array, indices: _Array, /) -> None: ...

#: The stride, the padding before and after, the dilation, the groups, and whether it is transposed.
_ConvolutionForm: TypeAlias = tuple[list[int], list[int], list[int], list[int], int, bool]
#: The size, the stride, the padding before and after, the dilation, `round_up` and `count_padding`.
_PoolingForm: TypeAlias = tuple[list[int], list[int], list[int], list[int], list[int], bool, bool]

def convolved_shape(x: Sequence[int], weight: Sequence[int], form: _ConvolutionForm, /) -> list[int]: ...
def convolution(
    ctx: Context, x: _Array, weight: _Array, bias: _Array, form: _ConvolutionForm, method: str, out: _Array, /
) -> None: ...
def convolution_backward(
    ctx: Context,
    x: _Array,
    weight: _Array,
    dy: _Array,
    form: _ConvolutionForm,
    dx: _Array,
    d_weight: _Array,
    d_bias: _Array,
    /,
) -> None:
    """A gradient that is None is not computed. `d_bias` needs `d_weight`."""

def add_convolution_terms(
    ctx: Context,
    x: _Array,
    weight: _Array,
    dy: _Array,
    form: _ConvolutionForm,
    first_sample: int,
    d_weight: Accumulator | None,
    d_bias: Accumulator | None,
    /,
) -> None: ...
def pooled_shape(x: Sequence[int], form: _PoolingForm, /) -> list[int]: ...
def pool(ctx: Context, x: _Array, averages: bool, form: _PoolingForm | None, out: _Array, /) -> None:
    """Without a form it is adaptive."""

def pool_backward(
    ctx: Context, x: _Array, dy: _Array, averages: bool, form: _PoolingForm | None, dx: _Array, /
) -> None: ...
def channel_norm(
    ctx: Context, x: _Array, groups: int | None, parameters: Sequence[_Array], epsilon: float, out: _Array, /
) -> None:
    """A batch norm without `groups`. The parameters are the mean, the variance, the weight and the bias, or None."""

#: The values of each channel in all the processes that share a batch, and what merges sums over them.
_Sharing: TypeAlias = tuple[int, Callable[[Accumulator], None]] | None

def batch_statistics(ctx: Context, x: _Array, mean: _Array, variance: _Array, sharing: _Sharing, /) -> None: ...
def channel_norm_backward(
    ctx: Context,
    x: _Array,
    dy: _Array,
    groups: int | None,
    frozen: bool,
    parameters: Sequence[_Array],
    epsilon: float,
    sharing: _Sharing,
    dx: _Array,
    d_weight: Accumulator | None,
    d_bias: Accumulator | None,
    /,
) -> None: ...
def resize(
    ctx: Context,
    x: _Array,
    backwards: bool,
    mode: int,
    align_corners: bool,
    antialias: bool,
    scale: Sequence[float],
    out: _Array,
    /,
) -> None: ...
def grid_sample(ctx: Context, x: _Array, grid: _Array, form: tuple[int, int, bool], out: _Array, /) -> None:
    """The form has the mode, the padding and `align_corners`."""

def grid_sample_backward(
    ctx: Context, x: _Array, grid: _Array, dy: _Array, form: tuple[int, int, bool], dx: _Array, d_grid: _Array, /
) -> None: ...
def lstm(
    ctx: Context,
    x: _Array,
    states: Sequence[_Array],
    weights: Sequence[_Array],
    bidirectional: bool,
    reverse: bool,
    lengths: _Array,
    out: _Array,
    /,
) -> None:
    """Time-major. There are five weights for each pass, and the two states advance in place."""

def lstm_backward(
    ctx: Context,
    x: _Array,
    states: Sequence[_Array],
    weights: Sequence[_Array],
    bidirectional: bool,
    reverse: bool,
    lengths: _Array,
    d_output: _Array,
    d_states: Sequence[_Array],
    dx: _Array,
    sums: Sequence[Accumulator | None],
    /,
) -> None: ...
def qr(ctx: Context, a: _Array, positive_diagonal: bool, q: _Array, r: _Array, /) -> None:
    """`q` may be None."""

def digest(x: _Array, /) -> int: ...
def convert(ctx: Context, x: _Array, out: _Array, /) -> None: ...

class CarriedSum:
    def __init__(self) -> None: ...
    def __copy__(self) -> CarriedSum: ...

def cumsum(ctx: Context, x: _Array, axis: int, reverse: bool, out: _Array, /) -> None: ...
def cumsum_piece(ctx: Context, x: _Array, carried: CarriedSum, reverse: bool, out: _Array, /) -> None: ...
def scatter_add(ctx: Context, x: _Array, axis: int, indices: _Array, y: _Array, /) -> None:
    """The indices are on the device of the arrays."""

def indexed(ctx: Context, name: str, x: _Array, axis: int, indices: _Array, dy: _Array, out: _Array, /) -> None:
    """The call of scatter.hpp that has this name. `dy` is None but for the backward passes of a maximum or minimum."""

class PackedLinear:
    def __init__(self, weight: _Array, bias: _Array, /) -> None: ...
    def __call__(self, ctx: Context, x: _Array, out: _Array, /) -> None: ...

class PackedLinear16:
    def __init__(self, weight: _Array, bias: _Array, /) -> None: ...
    def __call__(self, ctx: Context, x: _Array, out: _Array, /) -> None: ...

class PackedConvolution:
    def __init__(self, weight: _Array, bias: _Array, form: _ConvolutionForm, /) -> None: ...
    def __call__(self, ctx: Context, x: _Array, out: _Array, /) -> None: ...

class PackedLstm:
    def __init__(self, weights: Sequence[_Array], bidirectional: bool, /) -> None: ...
    def __call__(self, ctx: Context, x: _Array, states: Sequence[_Array], lengths: _Array, out: _Array, /) -> None: ...

class PackedGru:
    def __init__(self, weights: Sequence[_Array], form: GruForm, /) -> None: ...
    def __call__(
        self, ctx: Context, x: _Array, state: _Array, out: _Array, batch_first: bool, lengths: _Array, /
    ) -> None: ...

def draw(
    ctx: Context, name: str, stream: Stream, ids: _Array, x: _Array, first: float, second: float, out: _Array, /
) -> None:
    """The two numbers are the ends, the mean and the deviation, or dropout's probability. Ids are beside `out`."""

def draw_integers(ctx: Context, stream: Stream, ids: _Array, bound: int, out: _Array, /) -> None: ...
def draw_categories(
    ctx: Context, stream: Stream, ids: _Array, weights: _Array, first_element: int, out: _Array, /
) -> None: ...
def initialize(ctx: Context, stream: Stream, weight: _Array, scheme: str, fan_in: int, /) -> None: ...
def shuffled(stream: Stream, size: int, first: int, count: int, /) -> list[int]: ...
def shard_of(count: int, workers: int, worker: int, /) -> tuple[int, int]: ...

class Accumulator:
    """A gradient_accumulator, for one thread at a time. It is exact, or with a `group` ordered."""

    def __init__(self, rows: int, cols: int, is_double: bool, /, group: int = 0) -> None: ...
    def add_products(self, ctx: Context, dy: _Array, x: _Array, /, first_sample: int = 0) -> None:
        """The arrays are samples x width, or steps x samples x width."""

    def add_sums(self, ctx: Context, dy: _Array, x: _Array, /, first_sample: int = 0) -> None: ...
    def add_rows(self, ctx: Context, indices: _Array, dy: _Array, /, first_sample: int = 0) -> None: ...
    def round_to(self, ctx: Context, out: _Array, /) -> None: ...
    def merge(self, other: Accumulator, /) -> None: ...
    def merge_at(self, other: Accumulator, places: _Array, /) -> None: ...
    def clear(self) -> None: ...
    def bytes(self) -> int: ...
    def used_windows(self) -> builtins.bytes: ...
    def size_of_windows(self, windows: builtins.bytes, /) -> int: ...
    def copy_windows(self, windows: builtins.bytes, out: _Array, /) -> None: ...
    def set_windows(self, windows: builtins.bytes, totals: _Array, /) -> None: ...
    def parts(self) -> list[tuple[int, int]]: ...
    def copy_part(self, first: int, end: int, out: _Array, /) -> None: ...
    def add_part(self, first: int, end: int, values: _Array, /) -> None: ...

def map_backward(ctx: Context, name: str, kept: _Array, dy: _Array, dx: _Array, /) -> None: ...
def norm_backward(
    ctx: Context,
    name: str,
    x: _Array,
    dy: _Array,
    dx: _Array,
    weight: _Array,
    epsilon: float,
    d_weight: Accumulator | None,
    d_bias: Accumulator | None,
    /,
) -> None: ...
def gru_backward(
    ctx: Context,
    x: _Array,
    state: _Array,
    weights: Sequence[_Array],
    batch_first: bool,
    form: GruForm,
    lengths: _Array,
    d_out: _Array,
    d_state: _Array,
    dx: _Array,
    sums: Sequence[Accumulator | None],
    /,
) -> None:
    """Runs the forward pass again, from `state`, which it overwrites."""

def mean_loss(
    ctx: Context, name: str, x: _Array, target: _Array, global_count: int, losses: _Array, gradient: _Array, /
) -> None: ...
def sgd_step(
    ctx: Context,
    weights: _Array,
    gradient: _Array,
    velocity: _Array,
    rate: float,
    momentum: float,
    decay: float,
    nesterov: bool,
    /,
) -> None: ...
def adam_step(
    ctx: Context,
    weights: _Array,
    gradient: _Array,
    mean: _Array,
    square: _Array,
    step: int,
    rate: float,
    betas: tuple[float, float],
    epsilon: float,
    decay: float,
    decoupled: bool,
    /,
) -> None: ...
def clip_by_norm(ctx: Context, gradients: tuple[_Array, ...], max_norm: float, /) -> float: ...
def with_short_way(general: _General, /) -> _General:
    """Puts src/small_calls.cpp before a function that it knows by name, and whose arguments it knows by their order."""

def with_shortcuts(parts: tuple[Any, ...], /) -> Any:
    """A method to be a mode's `__torch_function__`."""
