"""What fewlabel raises and warns."""


class InputError(ValueError):
    """A mistake in the user's table, labels or options. The message names the cause."""


class FewLabelWarning(UserWarning):
    """Something about the input that the user should look at."""
