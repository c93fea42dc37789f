"""The error that users can fix."""


class InputError(ValueError):
    """A goal, file or setting is wrong. The message is one line that names the cause."""
