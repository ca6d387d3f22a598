"""Stagers that see five band powers an epoch: bandnet, and others for NAP to learn from."""
