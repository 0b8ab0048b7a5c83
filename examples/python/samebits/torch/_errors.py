"""What happens where the same bits cannot be promised."""


class UnsupportedError(NotImplementedError):
    """An operation, an argument or a dtype whose bits samebits cannot promise."""


class UnsupportedWarning(UserWarning):
    """With `strict=False`, such an operation ran on PyTorch's own kernel."""


class PatternWarning(UserWarning):
    """Every operation is covered, but the program uses them in a way that is likely to be a mistake."""
