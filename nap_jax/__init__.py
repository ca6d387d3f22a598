"""Automatic sleep staging from polysomnography."""

from importlib.metadata import version

__version__ = version("nap-jax")
