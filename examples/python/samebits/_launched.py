"""What `python -m samebits` does in each process, as the program imports its libraries."""

import functools
import os
import random
import sys
import types
from typing import Any

_USE_KERAS_ON_PYTORCH = "Write the model in Keras 3 or PyTorch, and leave the choice of Keras's back end to samebits"


@functools.cache
def _report(finding: str) -> None:
    """One write to a file that is open for appending, so the lines of several processes do not mix."""
    with open(os.environ["_SAMEBITS_REPORT"], "ab", buffering=0) as findings:
        findings.write(" ".join(finding.splitlines()).encode("utf-8", "replace") + b"\n")


def after_torch(_torch: object) -> None:
    from .torch._policy import process
    from .torch._process import enable

    reports = "_SAMEBITS_REPORT" in os.environ
    process.policy.reporter = _report if reports else None
    enable(strict=not reports, method=os.environ.get("_SAMEBITS_METHOD", "default"))  # type: ignore[arg-type]


def _refuse(what: str) -> None:
    from .torch._policy import process

    process.policy.refuse(what, _USE_KERAS_ON_PYTORCH)


def after_keras(keras: Any) -> None:
    """And whenever the program changes the back end, which imports Keras again."""
    if (backend := keras.backend.backend()) != "torch":
        _refuse(f"Keras on its {backend} back end")
    elif os.environ.pop("_SAMEBITS_CHOSE_KERAS_BACKEND", None):
        print("samebits: Keras runs on its PyTorch back end, since KERAS_BACKEND was not set.", file=sys.stderr)


def after_legacy_keras(_keras: object) -> None:
    _refuse("tf_keras, which runs on TensorFlow's engine")


def after_tensorflow(tensorflow: Any) -> None:
    """A model has weights that can be trained, and a pipeline of `tf.data` has none."""
    variable = sys.modules["tensorflow.python.ops.resource_variable_ops"].BaseResourceVariable
    usual = variable.__init__

    @functools.wraps(usual)
    def checked(self: Any, *args: Any, **options: Any) -> None:
        usual(self, *args, **options)
        if self.trainable and self.dtype.is_floating:
            _refuse("a model on TensorFlow's engine")

    variable.__init__ = checked


def after_jax(jax: Any) -> None:
    """A model has products. Other libraries import JAX without computing any."""

    def checked(usual: Any) -> Any:
        def bind(*args: Any, **options: Any) -> Any:
            _refuse("a model on JAX's engine")
            return usual(*args, **options)

        return bind

    for product in (jax.lax.dot_general_p, jax.lax.conv_general_dilated_p):
        product.bind = checked(product.bind)


def after_dask(_distributed: object) -> None:
    """A worker's event loop draws from `random` at any time, and Keras takes its seeds there. It gets its own."""
    own = random.Random()
    functions = {name: getattr(own, name) for name in random.__all__ if hasattr(own, name)}
    replacements: dict[int, object] = {id(getattr(random, name)): function for name, function in functions.items()}
    replacements[id(random)] = types.SimpleNamespace(**(vars(random) | functions))
    for name, module in list(sys.modules.items()):
        if name.startswith("distributed.") or name in ("dask.sizeof", "tornado.ioloop"):
            vars(module).update({k: replacements[id(v)] for k, v in vars(module).items() if id(v) in replacements})
