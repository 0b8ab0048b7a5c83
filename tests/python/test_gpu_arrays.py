"""How arrays on a GPU are taken from a library like CuPy. Their memory is really the host's, so each call ends where
the GPU's work would begin. tests/gpu has what follows."""

import ctypes

import numpy as np
import pytest

import samebits as sb

CUDA, ROCM, MANAGED = 2, 10, 13
REACHES_THE_BACK_END = "built without nvcc|CUDA failed|in host memory, and a GPU call"

pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class GpuArray:
    def __init__(self, kind=CUDA, device=0, shape=4, dtype=np.float32, **interface):
        self.values = np.zeros(shape, dtype)
        self.shape, self.ndim, self.dtype = self.values.shape, self.values.ndim, self.values.dtype
        self.place = kind, device
        self.asked_for = set()
        if interface:
            self.__cuda_array_interface__ = interface

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, *, stream=None, max_version=None):
        self.asked_for.add(stream)
        capsule = self.values.__dlpack__(max_version=max_version)
        tensor = pointer_of(capsule, b"dltensor_versioned") + 32 if max_version else pointer_of(capsule, b"dltensor")
        (ctypes.c_int32 * 2).from_address(tensor + 8)[:] = self.place
        return capsule


class OldGpuArray(GpuArray):
    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream=stream)


@pytest.mark.parametrize("library", [GpuArray, OldGpuArray])
@pytest.mark.parametrize("kind", [CUDA, MANAGED])
@pytest.mark.parametrize("interface", [{"version": 3, "stream": 1}, {"version": 3, "stream": 2}, {"version": 2}, {}])
def test_an_array_is_asked_for_on_its_librarys_stream(library, kind, interface):
    x, out = library(kind, **interface), library(**interface)
    with pytest.raises((ValueError, RuntimeError), match=REACHES_THE_BACK_END):
        sb.exp(x, out=out)
    assert x.asked_for == out.asked_for == {interface.get("stream")}


def test_arrays_that_the_gpu_cannot_use_are_refused():
    with pytest.raises(ValueError, match="on another device"):
        sb.exp(GpuArray(MANAGED, 1), out=GpuArray(CUDA, 0))
    with pytest.raises(ValueError, match="neither the CPU nor a CUDA GPU"):
        sb.exp(GpuArray(ROCM), out=GpuArray(ROCM))
    out = GpuArray(version=3, stream=1)
    out.values.flags.writeable = False
    with pytest.raises(ValueError, match="out is read-only"):
        sb.exp(GpuArray(version=3, stream=1), out=out)


@pytest.mark.parametrize(
    "call",
    [
        lambda x, y: sb.convolution(x, x, padding=1, out=y),
        lambda x, y: sb.max_pool(x, 1, out=y),
        lambda x, y: sb.adaptive_average_pool(x, 3, out=y),
        lambda x, y: sb.group_norm(x, 1, out=y),
        lambda x, y: sb.cumsum(x, out=y),
        lambda x, y: sb.scatter_add(y, GpuArray(shape=1, dtype=np.int64), x),
        lambda x, y: sb.random.normal(sb.random.Stream(1), GpuArray(shape=1, dtype=np.int64), GpuArray()),
    ],
)
def test_a_call_with_a_gpu_form_reaches_the_back_end(call):
    with pytest.raises((ValueError, RuntimeError), match=REACHES_THE_BACK_END):
        call(GpuArray(shape=(1, 1, 3)), GpuArray(shape=(1, 1, 3)))


def test_integers_must_be_where_the_call_reads_them():
    x, indices = GpuArray(), GpuArray(dtype=np.int64)
    with pytest.raises(ValueError, match="indices is on another device than x"):
        sb.scatter_add(GpuArray(), [0, 1, 2, 3], x)
    with pytest.raises(ValueError, match="indices is on another device than x"):
        sb.scatter_add(x.values.copy(), indices, x.values)
    with pytest.raises(ValueError, match="ids is on another device than out"):
        sb.random.uniform(sb.random.Stream(1), [7], x)
    with pytest.raises(ValueError, match="lengths is on a GPU, but must be in host memory"):
        sb.lstm(np.ones((1, 4, 1)), sb.LstmWeights(np.ones((4, 1)), np.ones((4, 1))), lengths=indices)
    with pytest.raises(ValueError, match="x is on a GPU, and this operation runs on the CPU alone"):
        sb.gather(x, indices, out=GpuArray())
