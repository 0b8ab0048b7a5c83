"""The layers: operations that samebits computes whole, with rules of its own for their gradients."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

Handler: TypeAlias = Callable[..., Any]
_H = TypeVar("_H", bound=Handler)

#: By the name that the function, the method and the ATen operator share. A handler has PyTorch's parameters. It returns
#: NotImplemented for integers and for options that it lacks, which are then left to the table of kernels.
HANDLERS: dict[str, Handler] = {}


def covers(*names: str) -> Callable[[_H], _H]:
    def register(handler: _H) -> _H:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def takes_into(handler: Handler) -> bool:
    """Whether it can write its result over its first operand: see `apply`."""
    return "into" in (getattr(handler, "__kwdefaults__", None) or ())
