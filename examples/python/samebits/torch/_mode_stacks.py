"""Keeping samebits's modes beneath all others, so that those see each call and samebits sees what they make of it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from . import _private


class Stack(NamedTuple):
    count: Callable[[], int]  # type: ignore[assignment]
    push: Callable[[Any], None]
    pop: Callable[[], Any]

    def exchange(self, kind: type, new: object | None) -> Any:
        """Takes out the mode of that kind, and returns it or None. Puts `new` in."""
        if (count := self.count()) == 0:
            if new is not None:
                self.push(new)
            return None
        modes = [self.pop() for _ in range(count)]
        old = None
        for mode in reversed(modes):
            if isinstance(mode, kind):
                old = mode
                continue
            # The mode of a default device must be the lowest.
            if new is not None and not isinstance(mode, _private.DeviceContext):
                self.push(new)
                new = None
            self.push(mode)
        if new is not None:
            self.push(new)
        return old


FUNCTION_MODES = Stack(_private.function_mode_count, _private.push_function_mode, _private.pop_function_mode)
DISPATCH_MODES = Stack(_private.dispatch_mode_count, _private.push_dispatch_mode, _private.pop_dispatch_mode)
