"""The one exception that means "your input is wrong", as opposed to "irwatch has a bug"."""


class InputError(ValueError):
    """A file, setting or argument that cannot be used.

    The message is one line that names the input, the cause and what to do. The command line prints it
    without a traceback.
    """

    def __str__(self) -> str:
        """A piece of the input that it quotes may hold line breaks."""
        return " ".join(super().__str__().splitlines())
