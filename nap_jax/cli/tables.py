def tables() -> None:
    """Not written yet.

    Example: nap tables
    """
