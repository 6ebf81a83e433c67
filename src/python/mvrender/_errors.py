"""The package's exception and its warning."""

BAD_INPUT = 2


class Error(Exception):
    """A failure, with the command's message.

    `code` is 2 for bad input and 3 for a failure of the machine, as the command's exit code is. It
    is 1 if the work was cancelled.
    """

    def __init__(self, message: str, code: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.code = code


class Remark(UserWarning):
    """Something about a picture that its maker should know, but that did not stop the work."""
