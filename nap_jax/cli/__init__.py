"""The `nap` command."""
