"""What becomes of one operator: it is left to PyTorch, computed by a kernel of the table, or refused."""

import enum
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from .. import _private
from .._dtypes import FLOATS, INTEGERS, SIXTEEN_BITS
from .._errors import UnsupportedError
from .._gpu import KEEP_ON_THE_CPU, refuse_training
from .._handlers import takes_into
from .._kernels import apply
from .._layouts import laid_out_like
from .._policy import in_force
from .._private import Operator, arguments_of
from . import left_to_pytorch, widening
from .registry import KERNELS, LEAVE_TO_PYTORCH, MOSTLY_EXACT, Kernel

#: Calls PyTorch's own kernel for an operator, its arguments and its options.
PyTorchs: TypeAlias = Callable[[Operator, Sequence[Any], dict[str, Any]], Any]
#: Calls a function so that the operators which that calls come back to the table.
Watched: TypeAlias = Callable[..., Any]


class Kind(enum.Enum):
    EXACT = enum.auto()
    #: PyTorch computes it by calling other operators.
    SEQUENCE = enum.auto()
    KERNEL = enum.auto()
    #: It runs on integers alone.
    UNCOVERED = enum.auto()


def _finished(pytorchs: Callable[..., Any], *args: Any, **options: Any) -> Any:
    out = pytorchs(*args, **options)
    results = [out] if isinstance(out, Tensor) else out
    if all(each.dtype in FLOATS for each in results):
        for each in results:
            if (clean := apply("add", each, 0.0, into=each)) is not each:
                each.copy_(clean)
    return out


_SELECTION = Kernel(_finished, wraps_pytorch=True, **MOSTLY_EXACT)


def _in_one_order(name: str) -> Kernel:
    runs_on_gpu = name in left_to_pytorch.IN_ONE_ORDER_ON_GPU
    return Kernel(lambda *_, **__: LEAVE_TO_PYTORCH, takes_integers=True, runs_on_gpu=runs_on_gpu)


def tensors_in(args: Sequence[Any], options: dict[str, Any]) -> list[Tensor]:
    found = []
    for each in (*args, *options.values()) if options else args:
        if isinstance(each, Tensor):
            found.append(each)
        elif type(each) in (list, tuple) and each and type(each[0]) is not int:
            found += tensors_in(each, {})
    return found


def _serves_device(x: Tensor, kernel: Kernel | None) -> bool:
    return x.is_cpu or (x.is_cuda and kernel is not None and kernel.runs_on_gpu)


def _obstacle(x: Tensor, kernel: Kernel | None) -> tuple[str, str] | None:
    """Why no kernel can take the tensor, and the cure."""
    if x.layout is not torch.strided or x.is_nested:
        return f"a tensor of the layout {'nested' if x.is_nested else x.layout}", "Make it dense"
    if not _serves_device(x, kernel):
        return f"the device {x.device.type}", KEEP_ON_THE_CPU
    if x.dtype not in FLOATS and x.dtype not in INTEGERS and not (kernel is not None and kernel.takes_any_dtype):
        return str(x.dtype), "Convert the model and its inputs with .float(), and leave autocast off"
    return None


def _inputs_of(operator: Operator) -> list[tuple[str, str]]:
    return [(each.name, str(each.type)) for each in arguments_of(operator) if not each.is_out]


def _plain_forms(operator: Operator, base: str) -> Iterator[Operator]:
    """Those in the table that have the operator's inputs."""
    for name in KERNELS:
        if name.partition(".")[0] == base and hasattr(
            getattr(torch.ops.aten, base), name.partition(".")[2] or "default"
        ):
            plain = _private.operator_named(f"aten::{name}")
            if [kind for _, kind in _inputs_of(plain)] == [kind for _, kind in _inputs_of(operator)]:
                yield plain


def _key_of(operator: Operator) -> str:
    name: str = operator.name()
    return name.removeprefix("aten::")


def _store(results: Any, targets: Sequence[Tensor], resizes: bool) -> Any:
    pairs = list(zip([results] if isinstance(results, Tensor) else results, targets, strict=True))
    for result, target in pairs:
        if not torch.can_cast(result.dtype, target.dtype):
            raise RuntimeError(f"result type {result.dtype} can't be cast to the desired output type {target.dtype}")
        if result.shape != target.shape and not resizes:
            raise RuntimeError(f"a result of the shape {tuple(result.shape)} does not fit in {tuple(target.shape)}")
    for result, target in pairs:
        if result is not target:
            (target if result.shape == target.shape else target.resize_(result.shape)).copy_(result)
    return targets[0] if len(targets) == 1 else tuple(targets)


class Route:
    def __init__(self, operator: Operator) -> None:
        self.operator = self._plain = operator
        self.kernel: Kernel | None = None
        self.is_random = torch.Tag.nondeterministic_seeded in operator.tags
        self.kind = self._classify()
        arguments = arguments_of(operator)
        self._outputs = [each.name for each in arguments if each.is_out]
        self._tensor_places = [place for place, each in enumerate(arguments[:2]) if str(each.type) == "Tensor"]
        if "copy" in operator.name():
            # It takes a number, and does not promote it.
            self._tensor_places = []
        self._is_pointwise = torch.Tag.pointwise in self._plain.tags
        is_in_place = self._plain is not operator and not self._outputs
        self._writes_directly = is_in_place and self.kernel is not None and takes_into(self.kernel.run)

    def _classify(self) -> Kind:
        operator = self.operator
        if operator.namespace != "aten":
            if operator.namespace == "c10d" and "reduce" not in operator.name():
                return Kind.EXACT
            return Kind.SEQUENCE if operator.namespace in left_to_pytorch.TRANSPARENT_NAMESPACES else Kind.UNCOVERED
        name = _key_of(operator).partition(".")[0]
        base = name if name.endswith("__") else name.removesuffix("_")
        self.kernel = KERNELS.get(_key_of(operator))
        if self.kernel is None:
            if base in left_to_pytorch.EXACT or operator.is_view:
                return Kind.EXACT
            if _private.is_composite(operator.name()):
                return Kind.UNCOVERED if name.startswith(left_to_pytorch.OPAQUE_COMPOSITES) else Kind.SEQUENCE
            if base in left_to_pytorch.SELECTIONS:
                self.kernel = _SELECTION
            elif base in left_to_pytorch.IN_ONE_ORDER:
                self.kernel = _in_one_order(base)
            elif (plain := next(_plain_forms(operator, base), None)) is not None:
                self._plain, self.kernel = plain, KERNELS[_key_of(plain)]
        if self.kernel is not None:
            return Kind.KERNEL
        is_vetted = (
            base in left_to_pytorch.SEQUENCES or base.startswith("_foreach_") or torch.Tag.generated in operator.tags
        )
        has_own_code = _private.has_kernel(operator.name(), "CPU") or _private.sequence_of(operator) is None
        return Kind.SEQUENCE if is_vetted and not has_own_code else Kind.UNCOVERED

    def with_tensors(self, args: Sequence[Any]) -> Sequence[Any]:
        """Python gets the `2` of `x * 2` as a number, and PyTorch's kernels do not take it back so."""
        numbers = [place for place in self._tensor_places if place < len(args) and not isinstance(args[place], Tensor)]
        if not numbers:
            return args
        dtype = torch.result_type(*args[:2]) if len(self._tensor_places) == 2 else None
        is_wide = dtype in (torch.float16, torch.bfloat16) and any(getattr(x, "ndim", 0) > 0 for x in args[:2])
        args = list(args)
        for place in numbers:
            kind = torch.float64 if isinstance(args[place], float) else None
            number = torch.tensor(args[place], dtype=kind, device="cpu")
            args[place] = number if dtype is None or is_wide else number.to(dtype)
        return args

    def run(self, pytorchs: PyTorchs, watched: Watched | None, args: Sequence[Any], options: dict[str, Any]) -> Any:
        """For an operator that has a kernel or is uncovered."""
        kernel, has_floats = self.kernel, False
        tensors = tensors_in(args, options)
        for x in tensors:
            if x.is_cpu and x.dtype in FLOATS and x.layout is torch.strided and not x.is_nested:
                has_floats = True
            elif x.is_meta:
                return pytorchs(self.operator, self.with_tensors(args), options)
            elif x.is_cuda and x.dtype not in INTEGERS and _private.is_in_backward_pass():
                refuse_training()
                return pytorchs(self.operator, self.with_tensors(args), options)
            elif x.dtype in SIXTEEN_BITS and self._can_widen(tensors, args):
                return self._run_widened(pytorchs, watched, args, options)
            elif x.dtype not in INTEGERS or (x.is_cpu and x.layout is not torch.strided):
                if obstacle := _obstacle(x, kernel):
                    self._refuse(f" on {obstacle[0]}", obstacle[1])
                    return pytorchs(self.operator, self.with_tensors(args), options)
                has_floats = True
        out: Any = NotImplemented
        if kernel is not None and (has_floats or kernel.takes_integers):
            out = self._compute(kernel, pytorchs, watched, tensors, args, options)
        if out is not NotImplemented and out is not LEAVE_TO_PYTORCH:
            return out
        if out is NotImplemented and has_floats:
            self._refuse("" if kernel is None else " with these options")
        result = pytorchs(self.operator, self.with_tensors(args), options)
        if out is NotImplemented and not has_floats and any(x.dtype not in INTEGERS for x in tensors_in([result], {})):
            self._refuse("")
        return result

    def _can_widen(self, tensors: list[Tensor], args: Sequence[Any]) -> bool:
        """Not if the kernel would write to a copy, as batch norm does to its running statistics."""
        if self.kernel is None or self.kernel.takes_any_dtype or _private.writes_inputs(self._plain):
            return False
        if "batch_norm" in self._plain.name() and any(each is True for each in args):
            return False
        return all(
            _serves_device(x, self.kernel) and x.layout is torch.strided and not x.is_nested and not x.is_complex()
            for x in tensors
        )

    def _run_widened(
        self, pytorchs: PyTorchs, watched: Watched | None, args: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        inputs = {name: value for name, value in options.items() if name not in self._outputs}
        targets = [options[name] for name in self._outputs] or (args[:1] if self._plain is not self.operator else [])
        name, read = _key_of(self._plain), tensors_in(args, inputs)
        is_read_as_float = any(x.is_floating_point() for x in read)
        dtype = (
            widening.result_dtype(name, self._is_pointwise, read, (*args, *inputs.values()))
            if is_read_as_float
            else None
        )
        if dtype is None:
            self._refuse(" on these dtypes together")
            return pytorchs(self.operator, self.with_tensors(args), options)
        out = widening.natively(name, args, inputs) if dtype in SIXTEEN_BITS else NotImplemented
        if out is NotImplemented:
            wide_args, wide_inputs = widening.widened((args, inputs))
            out = route_of(self._plain).run(pytorchs, watched, wide_args, wide_inputs)
            out = widening.narrowed(out, targets[0].dtype if targets else dtype)
        return _store(out, targets, bool(self._outputs)) if targets else out

    def _refuse(self, circumstances: str, *cure: str) -> None:
        policy = in_force()
        policy.refuse(policy.name_for(self.operator) + circumstances, *cure)

    def _compute(
        self,
        kernel: Kernel,
        pytorchs: PyTorchs,
        watched: Watched | None,
        tensors: list[Tensor],
        args: Sequence[Any],
        options: dict[str, Any],
    ) -> Any:
        plain = self._plain
        is_derived = plain is not self.operator
        inputs = {k: v for k, v in options.items() if k not in self._outputs} if is_derived and options else options
        given = {**inputs, "into": args[0]} if self._writes_directly else inputs
        run = kernel.run
        if kernel.wraps_pytorch:
            run = functools.partial(run, lambda *args, **options: pytorchs(plain, self.with_tensors(args), options))
        had_gradients = torch.is_grad_enabled()
        _private.set_grad_enabled(False)
        try:
            if kernel.is_decomposition:
                out = run(*args, **given) if watched is None else watched(run, *args, **given)
                out = self._laid_out(out, tensors)
            else:
                out = run(*args, **given)
        except UnsupportedError as error:
            if kernel.is_decomposition:
                raise
            in_force().refuse(str(error))
            return LEAVE_TO_PYTORCH
        except (ValueError, TypeError, IndexError) as error:
            # If the arguments are wrong, PyTorch's own error is the one that scripts expect.
            copies = _private.tree_map_only(Tensor, torch.clone, (self.with_tensors(args), inputs))
            try:
                pytorchs(plain, *copies)
            except Exception as usual:
                raise usual from None
            self._refuse(f" with these arguments ({error})")
            return LEAVE_TO_PYTORCH
        finally:
            _private.set_grad_enabled(had_gradients)
        if not is_derived or out is NotImplemented or out is LEAVE_TO_PYTORCH or out is given.get("into"):
            return out
        return _store(out, [options[name] for name in self._outputs] or args[:1], bool(self._outputs))

    def _laid_out(self, out: Any, inputs: list[Tensor]) -> Any:
        """As PyTorch lays out a new result."""
        if isinstance(out, tuple):
            return tuple(self._laid_out(each, inputs) for each in out)
        if isinstance(out, list):
            return out[0] if len(out) == 1 else tuple(out)
        if not isinstance(out, Tensor) or (_private.writes_inputs(self._plain) and out is inputs[0]):
            return out
        if self._is_pointwise and not all(x.is_contiguous() for x in inputs):
            return laid_out_like(out, inputs[: len(inputs) - len(self._outputs)])
        is_new = out.storage_offset() == 0 and not any(_private.share_storage(out, x) for x in inputs)
        return out if is_new and out.is_contiguous() else out.clone(memory_format=torch.contiguous_format)


route_of = functools.cache(Route)
