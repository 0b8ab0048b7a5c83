"""Where in the user's program an operation was called."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from torch import nn

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    f"{Path(__file__).parent.parent}{os.sep}",
    "<frozen",
)


def frames() -> Iterator[FrameType]:
    """From the innermost."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def users_line() -> str | None:
    """The innermost line that is in no installed library."""
    for frame in frames():
        name = frame.f_code.co_filename
        if not name.startswith(_LIBRARIES) and "site-packages" not in name:
            return f"{name}:{frame.f_lineno}"
    return None


def running_module() -> str | None:
    """As in "encoder.2 (Attention)", by its path from the outermost module that holds it."""
    owners = (frame.f_locals.get("self") for frame in frames() if frame.f_code.co_name in ("forward", "call"))
    modules = [each for each in owners if isinstance(each, nn.Module)]
    if not modules:
        return None
    kind = type(modules[0]).__name__
    paths = (path for outer in reversed(modules) for path, each in outer.named_modules() if each is modules[0])
    return f"{path} ({kind})" if (path := next(paths)) else kind


def location() -> str:
    """To follow the name of an operation."""
    module, line = running_module(), users_line()
    return (f", in the module {module}" if module else "") + (f", at {line}" if line else "")
