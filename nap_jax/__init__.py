"""Automatic sleep staging from polysomnography."""
