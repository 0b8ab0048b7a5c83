"""What each module of a model returns, in this process or in one on another instruction set."""

import contextlib
import importlib
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

from .. import _core
from ._mode import invariant
from ._policy import Policy, current, process
from ._private import tree_leaves, without_dispatch_modes, without_function_modes
from ._process import enable

#: A module's name, and which of its calls.
Call: TypeAlias = tuple[str, int]
Outputs: TypeAlias = dict[Call, list[Tensor]]


def outputs_of(model: nn.Module, args: tuple[Any, ...], options: dict[str, Any]) -> Outputs:
    """Of each call of each module, in the order that they finish."""
    found: Outputs = {}
    calls: dict[str, int] = {}

    def hook_for(name: str) -> Callable[..., None]:
        def keep(_module: nn.Module, _inputs: object, output: object) -> None:
            calls[name] = calls.get(name, 0) + 1
            found[name, calls[name]] = [x.detach().clone() for x in tree_leaves(output) if isinstance(x, Tensor)]

        return keep

    hooks = [module.register_forward_hook(hook_for(name)) for name, module in model.named_modules()]
    try:
        model(*args, **options)
    finally:
        for hook in hooks:
            hook.remove()
    return found


def _settings_of(policy: Policy | None) -> dict[str, Any] | None:
    return None if policy is None else {"strict": policy.strict, "method": "exact" if policy.is_exact else "default"}


def _pickler() -> Any:
    """cloudpickle also takes a class that the script itself defines."""
    try:
        return importlib.import_module("cloudpickle")
    except ImportError:
        return pickle


def _other_isa() -> dict[str, str]:
    """The other libraries get their oldest one."""
    own = _core.Context().isa
    ours = next((isa for isa in _core.usable_isas() if isa != own), own)
    theirs = (
        "avx2" if torch.backends.cpu.get_cpu_capability() == "DEFAULT" and "avx2" in _core.usable_isas() else "default"
    )
    return {
        "SAMEBITS_ISA": ours,
        "ATEN_CPU_CAPABILITY": theirs,
        "MKL_ENABLE_INSTRUCTIONS": "SSE4_2",
        "ONEDNN_MAX_CPU_ISA": "SSE41",
    }


def outputs_on_another_isa(model: nn.Module, args: tuple[Any, ...], options: dict[str, Any]) -> Outputs:
    """PyTorch chooses its instruction set once, so it takes a process. If the model cannot go there, it warns."""
    policies = _settings_of(process.policy if process.is_enabled else None), _settings_of(current.block)
    with tempfile.TemporaryDirectory() as folder, without_function_modes(), without_dispatch_modes():
        exchanged = Path(folder) / "pickle"
        try:
            exchanged.write_bytes(_pickler().dumps((policies, torch.is_grad_enabled(), model, args, options)))
        except (pickle.PicklingError, AttributeError, TypeError, RuntimeError) as error:
            failure = f"{error}. The package cloudpickle can send more kinds of model"
        else:
            done = subprocess.run(
                [sys.executable, "-c", f"import {__name__} as m, sys; m.serve(sys.argv[1])", exchanged],
                env=os.environ | _other_isa() | {"PYTHONPATH": os.pathsep.join(sys.path)},
                capture_output=True,
                text=True,
                check=False,
            )
            if done.returncode == 0:
                found: Outputs = pickle.loads(exchanged.read_bytes())
                return found
            failure = done.stderr.strip().rpartition("\n")[2] or f"the process ended with {done.returncode}"
    warnings.warn(f"check could not run the model on another instruction set: {failure}", stacklevel=3)
    return {}


def serve(path: str) -> None:
    (of_process, of_block), has_gradients, model, args, options = pickle.loads(Path(path).read_bytes())
    if of_process is not None:
        enable(**of_process)
    with torch.set_grad_enabled(has_gradients), invariant(**of_block) if of_block else contextlib.nullcontext():
        found = outputs_of(model, args, options)
    Path(path).write_bytes(pickle.dumps(found))
