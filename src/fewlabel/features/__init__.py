"""Frames to matrices, labels to codes."""
