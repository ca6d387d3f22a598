"""Frozen single-channel stagers, whose outputs NAP fuses."""
