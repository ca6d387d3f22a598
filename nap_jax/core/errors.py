"""The one exception that users are meant to read."""


class InputError(ValueError):
    """Input that cannot be used. The message is one sentence: the file, the cause, the way out."""
