"""The types that every other package shares. NumPy only."""
