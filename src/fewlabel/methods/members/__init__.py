"""The members of the published methods: built-in SVMs, random trees, or the user's own classifier."""
