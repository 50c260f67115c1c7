"""Errors, threads, compilation and progress: what every layer shares."""
