"""Learners on arrays, whose fitted state is plain arrays."""
