"""Calibration, the accuracy interval, flags, and what to label next."""
