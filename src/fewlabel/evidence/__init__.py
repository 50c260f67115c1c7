"""Dempster-Shafer evidence over class splits."""
