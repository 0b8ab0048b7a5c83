"""What happens where the same bits cannot be promised."""


class UnsupportedError(NotImplementedError):
    """An operation, an argument or a dtype whose bits samebits cannot promise."""


class UnsupportedWarning(UserWarning):
    """Under `invariant(strict=False)`, such an operation ran on PyTorch's own kernel."""
