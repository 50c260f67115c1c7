"""Random splits of the classes into two sides, which together tell every pair of classes apart."""

import numpy as np

_CANDIDATES = 24


def fewest_splits(n_classes: int) -> int:
    """Return how many splits it takes to separate every pair of classes."""
    return int(n_classes - 1).bit_length()


def draw_splits(n_members: int, n_classes: int, rng: np.random.Generator) -> np.ndarray:
    """Draw (members, classes) booleans that mark each member's side A.

    The sides differ in size by at most one class. The first `fewest_splits` members separate every pair.
    Each later one is the candidate that best separates the pairs which have been apart least often.
    """
    half = np.arange(n_classes) % 2 == 0
    # Classes get distinct binary codes, in complementary pairs so that every bit is balanced.
    bits = fewest_splits(n_classes)
    codes = rng.permutation(1 << (bits - 1))[np.arange(n_classes) // 2]
    opening = ((codes >> np.arange(bits)[:, None]) & 1).astype(bool) ^ half
    signs = list(np.where(opening[:n_members, rng.permutation(n_classes)], 1.0, -1.0))
    together = np.transpose(signs) @ np.array(signs)
    halves = np.tile(np.where(half, 1.0, -1.0), (n_members - len(signs), _CANDIDATES, 1))
    for candidates in rng.permuted(halves, axis=2):
        np.fill_diagonal(together, -np.inf)
        need = np.exp((together - together.max()) / 2)
        signs.append(candidates[((candidates @ need) * candidates).sum(axis=1).argmin()])
        together += np.outer(signs[-1], signs[-1])
    return np.array(signs) > 0
