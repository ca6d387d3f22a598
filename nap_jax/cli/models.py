def models() -> None:
    """Not written yet.

    Example: nap models
    """
