"""The kernels, keyed by ATen overload. `enable()` mounts it for the process, and `invariant()` for a thread."""

# They fill KERNELS.
from . import (  # noqa: F401
    activations,
    arithmetic,
    ctc,
    factorizations,
    functions,
    images,
    layers,
    losses,
    optimizers,
    random,
    reductions,
    scatters,
)
