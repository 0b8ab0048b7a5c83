"""A pytest plugin that gives PyTorch a CUDA device where there is none. It needs the target samebits_python_emulated.

The tensors are plain CUDA tensors in the memory of tests/gpu/emulator, which runs samebits's kernels. PyTorch's CPU
kernels take the place of its CUDA kernels. There is one stream, no graph and no cuDNN.
"""

import ctypes
import warnings
import weakref
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from samebits import _core
from samebits.torch import _private
from samebits.torch._table.route import route_of

_C = torch._C
GPU = torch.device("cuda", 0)
HOST = torch.device("cpu")

emulator = ctypes.CDLL(_core.__file__)
emulator.emulator_allocate.restype = ctypes.c_void_p
emulator.emulator_allocate.argtypes = [ctypes.c_size_t]
emulator.emulator_free.argtypes = [ctypes.c_void_p]

#: They touch no values, so PyTorch's own serve.
METADATA = ("set_", "is_set_to")
#: They take tensors from the CPU beside those on the device.
MIXING = ("copy_", "index", "_index_put_impl_")

counts = {"allocation.all.allocated": 0, "allocation.all.current": 0}


def allocate(size, *_):
    counts["allocation.all.allocated"] += 1
    counts["allocation.all.current"] += 1
    return emulator.emulator_allocate(-(-max(size, 1) // 16) * 16)


def free(address):
    counts["allocation.all.current"] -= 1
    emulator.emulator_free(address)


def new_storage(size):
    address = allocate(size)
    storage = _C._construct_storage_from_data_pointer(address, GPU, size)
    weakref.finalize(storage, free, address).atexit = False
    return storage


def empty_like(x):
    storage = new_storage(x.untyped_storage().nbytes())
    layout = {"size": x.shape, "stride": x.stride(), "storage_offset": x.storage_offset(), "dtype": x.dtype}
    return _C._construct_CUDA_Tensor_From_Storage_And_Metadata(layout, storage)


def on_host(x):
    """The same memory."""
    if not x.is_cuda:
        return x
    own = x.untyped_storage()
    storage = _C._construct_storage_from_data_pointer(own.data_ptr(), HOST, own.nbytes())
    return torch.empty(0, dtype=x.dtype, device=HOST).set_(storage, x.storage_offset(), x.shape, x.stride())


def on_device(x):
    out = empty_like(x)
    on_host(out).untyped_storage().copy_(x.untyped_storage())
    return out


def resize_(x, shape, *, memory_format=None):
    like = torch.empty(shape, dtype=x.dtype, device="meta", memory_format=memory_format)
    if x.shape == like.shape and memory_format is None:
        return x
    storage, needed = x.untyped_storage(), (x.storage_offset() + like.numel()) * x.itemsize
    if needed > storage.nbytes():
        old, storage = storage, new_storage(needed)
        ctypes.memmove(storage.data_ptr(), old.data_ptr(), old.nbytes())
    return x.set_(storage, x.storage_offset(), like.shape, like.stride())


def by_cpu_kernel(operator, args, options):
    name = operator.overloadpacket.__name__
    if name not in MIXING and any(getattr(x, "is_cpu", False) and x.dim() > 0 for x in tree_leaves((args, options))):
        raise RuntimeError(f"Expected all tensors to be on the same device, in {operator}")
    outputs = [each.name for each in operator._schema.arguments if each.is_out]
    host_args, host_options = tree_map_only(torch.Tensor, on_host, (args, options))
    # The kernel may resize these.
    host_options |= {each: host_options[each].clone() for each in outputs}
    host_options |= {"device": HOST} if "device" in options else {}
    out = operator.redispatch(_C.DispatchKeySet(_C.DispatchKey.CPU), *host_args, **host_options)
    for each in outputs:
        on_host(resize_(options[each], host_options[each].shape)).copy_(host_options[each])
    given = dict(zip(map(id, tree_leaves((host_args, host_options))), tree_leaves((args, options)), strict=True))
    return tree_map_only(torch.Tensor, lambda x: given[id(x)] if id(x) in given else on_device(x), out)


def cuda_kernel(operator):
    def run(_keys, *args, **options):
        emulator.emulator_synchronize()
        with _C.DisableTorchFunction(), _C._DisableTorchDispatch(), _C._AutoDispatchBelowADInplaceOrView():
            if operator is torch.ops.aten.resize_.default:
                return resize_(*args, **options)
            return by_cpu_kernel(operator, route_of(operator).with_tensors(args), options)

    return run


def replace_kernels():
    library = torch.library.Library("aten", "IMPL")
    for name in _C._dispatch_get_all_op_names():
        if name == "aten::copy_" or (name.startswith("aten::") and _private.has_kernel(name, "CUDA")):
            operator = _private.operator_named(name)
            if not operator.is_view and operator.overloadpacket.__name__ not in METADATA:
                _private.register(library, name.removeprefix("aten::"), cuda_kernel(operator), "CUDA")
    return library


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.POINTER(ctypes.c_void_p))
def default_stream(_kind, _device, stream):
    stream[0] = None
    return 0


def replace_current_stream():
    """It is the last of the seven words of DLPack's table of functions."""
    name = ctypes.c_char_p(b"dlpack_exchange_api")
    api = ctypes.pythonapi
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", api))
    capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    words = ctypes.c_void_p * 7
    table = words(*words.from_address(pointer_of(torch.Tensor.__dlpack_c_exchange_api__, name)))
    table[6] = ctypes.cast(default_stream, ctypes.c_void_p)
    torch.Tensor.__dlpack_c_exchange_api__ = capsule(("PyCapsule_New", api))(ctypes.addressof(table), name, None)
    return table, name


@ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_int8)
def has_context(_hooks, _device):
    return True


def replace_context_query():
    """Autograd asks the driver through CUDAHooks::hasPrimaryContext, which is the fifth virtual function."""
    hooks = ctypes.CDLL(str(Path(torch.__file__).parent / "lib/libtorch_cpu.so"))._ZN2at6detail12getCUDAHooksEv
    hooks.restype = ctypes.POINTER(ctypes.c_void_p)
    words = ctypes.c_void_p * 128
    table = words(*words.from_address(hooks()[0]))
    table[4] = ctypes.cast(has_context, ctypes.c_void_p)
    hooks()[0] = ctypes.addressof(table)
    return table


_C._ensureCUDADeviceGuardSet()
_C._set_cudnn_enabled(False)
vars(torch.cuda).update(
    _lazy_init=lambda: None,
    is_available=lambda: True,
    is_current_stream_capturing=lambda: False,
    is_emulated=True,
    caching_allocator_alloc=allocate,
    caching_allocator_delete=free,
    memory_stats=counts.copy,
)
with warnings.catch_warnings(action="ignore"):
    kept_alive = replace_kernels(), replace_current_stream(), replace_context_query()
# PyTorch's destructors read those tables after Python has ended.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept_alive))
