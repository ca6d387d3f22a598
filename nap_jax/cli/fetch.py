def fetch() -> None:
    """Not written yet.

    Example: nap fetch
    """
