"""Whole jobs that join the packages below: stage, fuse, train."""
