"""Python runs this at its start under `python -m samebits`, which puts this folder on PYTHONPATH.

It imports nothing of weight. It waits for the program to import PyTorch, so the program can still set PyTorch's
environment variables first, and a child process that needs no PyTorch starts as fast as ever.
"""

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

#: The function of samebits._launched that is called once each of these has been imported.
_WATCHED = {
    "torch": "after_torch",
    "keras": "after_keras",
    "tf_keras": "after_legacy_keras",
    "tensorflow": "after_tensorflow",
    "distributed": "after_dask",
    "jax": "after_jax",
}


class _Loader:
    def __init__(self, usual: Any) -> None:
        self._usual = usual

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def exec_module(self, module: Any) -> None:
        name = module.__name__
        module.__spec__.loader = module.__loader__ = self._usual
        self._usual.exec_module(module)
        getattr(importlib.import_module("samebits._launched"), _WATCHED[name])(module)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _WATCHED:
            return None
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


def _run_the_usual_one() -> None:
    """This file hides any other of its name."""
    here = os.path.dirname(os.path.abspath(__file__))
    others = [each for each in sys.path if os.path.abspath(each) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if not os.environ.get("KERAS_BACKEND"):
    os.environ.update(KERAS_BACKEND="torch", _SAMEBITS_CHOSE_KERAS_BACKEND="1")
sys.meta_path.insert(0, _Finder())
_run_the_usual_one()
# A .pth file may have imported one already.
for _name in _WATCHED.keys() & sys.modules.keys():
    getattr(importlib.import_module("samebits._launched"), _WATCHED[_name])(sys.modules[_name])
