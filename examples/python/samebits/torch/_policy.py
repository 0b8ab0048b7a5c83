"""The settings of `invariant()` and of `enable()`, and which of them hold on this thread."""

import threading
import warnings
from collections.abc import Callable
from typing import Any, Literal, TypeAlias

from ._errors import PatternWarning, UnsupportedError, UnsupportedWarning
from ._location import location

Method: TypeAlias = Literal["default", "exact"]

_USUAL_CURE = "Compute it from operations that samebits covers"


class Policy:
    is_exact = False
    #: It is told of each refusal, in place of an error or a warning.
    reporter: Callable[[str], None] | None = None
    _warned: frozenset[str] = frozenset()

    def __init__(self, strict: bool = True, method: Method = "default") -> None:
        if method == "exact":
            self.is_exact = True
        elif method != "default":
            raise ValueError(f"method is {method!r}, but must be 'default' or 'exact'")
        self.strict = strict
        self.unsupported: list[str] = []

    def name_for(self, operator: object) -> str:
        return str(operator)

    def refuse(self, what: str, cure: str = _USUAL_CURE) -> None:
        """If it returns, the caller goes on without the promise."""
        reporter = process.policy.reporter
        if self.strict and reporter is None:
            raise UnsupportedError(
                f"samebits does not cover {what}{location()}. {cure}. "
                "With strict=False, or python -m samebits --report, it runs, and its bits may vary."
            ) from None
        if reporter is not None:
            reporter(what + location())
        if what not in self.unsupported:
            self.unsupported.append(what)
            if reporter is None:
                text = f"samebits does not cover {what}{location()}, so its bits may vary"
                warnings.warn(text, UnsupportedWarning, stacklevel=2)

    def has_warned(self, topic: str) -> bool:
        return topic in self._warned

    def warn_once(self, topic: str, text: str, cure: str) -> None:
        if topic not in self._warned:
            self._warned |= {topic}
            warnings.warn(f"{text}{location()}. {cure}", PatternWarning, stacklevel=2)


class _Current(threading.local):
    #: That of the innermost `invariant()`.
    block: Policy | None = None
    #: What `batch` has named.
    rows: Any = None
    #: Inside multi_head_attention_forward, whose weights have the samples and the heads as their first axis.
    merges_heads = False
    #: A layer is being computed again from PyTorch's own parts, for a derivative that its rule cannot give.
    is_replaying = False
    #: In the backward pass that takes a shared tensor's gradient on to the leaves.
    is_in_shared_pass = False
    #: While a node runs for one sample: what `batch` would have named for it, and the places that lead to it.
    sample_rows: Any = None


class _Process:
    #: That of `enable()`.
    policy = Policy()
    is_enabled = False


current = _Current()
process = _Process()


def in_force() -> Policy:
    return current.block or process.policy
