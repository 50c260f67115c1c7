"""Two ways from commonalities to belief and pignistic probability, both before division by Z.

The arguments are shared: `by_class` (classes, members) marks the sides A; `inside`, `outside` and `vacuous`
(rows, members) are the log commonalities of a set inside A, outside it and across it; results are
scaled by exp(-top). Only the listed `rows` are written.
"""

import numpy as np

from fewlabel.runtime.jit import kernel


@kernel(fastmath={"reassoc", "nsz"})
def sum_series(
    by_class: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    vacuous: np.ndarray,
    top: np.ndarray,
    rows: np.ndarray,
    singles: np.ndarray,
    cut: float,
    most_terms: int,
    pignistic: np.ndarray,
    belief: np.ndarray,
    error: np.ndarray,
) -> None:
    """Sum the alternating series over sets of classes, depth first.

    The terms that extend a set B add up to at most q(B). So B is not extended once q(B) < cut, and
    q(B) goes into the error bound. A row that needs more than `most_terms` gets an infinite bound.
    """
    n_classes, n_members = by_class.shape
    live = np.empty(n_classes, np.int64)
    path = np.empty(n_classes + 1, np.int64)
    logs = np.empty((n_classes + 1, n_members))
    for row in rows:
        n_live, dropped, terms = 0, 0.0, 0
        for c in range(n_classes):
            pignistic[row, c] = belief[row, c] = singles[row, c]
            if singles[row, c] >= cut:
                live[n_live] = c
                n_live += 1
            else:
                dropped += singles[row, c]
        for start in range(n_live - 1):
            first = live[start]
            for i in range(n_members):
                if_inside, if_outside = inside[row, i], outside[row, i]
                logs[0, i] = if_inside if by_class[first, i] else if_outside
            path[0], path[1], depth = start, start, 1
            while depth > 0 and terms <= most_terms:
                path[depth] += 1
                if path[depth] == n_live:
                    depth -= 1
                    continue
                added, log_q = live[path[depth]], 0.0
                for i in range(n_members):
                    same, across = logs[depth - 1, i], vacuous[row, i]
                    value = same if by_class[added, i] == by_class[first, i] else across
                    logs[depth, i] = value
                    log_q += value
                q = np.exp(log_q - top[row])
                term = -q if depth % 2 else q
                terms += 1
                for step in range(depth + 1):
                    belief[row, live[path[step]]] += term
                    pignistic[row, live[path[step]]] += term / (depth + 1)  # eq. 12
                if q >= cut:
                    depth += 1
                    path[depth] = path[depth - 1]
                else:
                    dropped += q
        # Once for the figure and once for Z.
        error[row] = 2 * dropped if terms <= most_terms else np.inf


@kernel
def walk_focal_sets(
    by_class: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    vacuous: np.ndarray,
    top: np.ndarray,
    rows: np.ndarray,
    share: float,
    pignistic: np.ndarray,
    belief: np.ndarray,
) -> None:
    """Follow the intersections member by member, for evidence too weak for the series to die out.

    A branch's worth is the plausibility that it will end with. Branches worth less than `share` of the
    whole are sampled, with the same draws for every row. With a share of 0 the result is exact.
    """
    n_classes, n_members = by_class.shape
    ahead = np.zeros((n_members + 1, n_classes))
    sets = np.ones((n_members + 1, n_classes), np.bool_)
    log_mass = np.zeros(n_members + 1)
    tried = np.zeros(n_members + 1, np.int64)
    saved = np.zeros(n_members + 1)
    scale = np.zeros(n_members + 1)
    scaled = np.ones((n_members + 1, n_classes))
    for row in rows:
        for i in range(n_members - 1, -1, -1):
            scale[i] = -np.inf
            for c in range(n_classes):
                ahead[i, c] = ahead[i + 1, c] + (inside[row, i] if by_class[c, i] else outside[row, i])
                scale[i] = max(scale[i], ahead[i, c])
            for c in range(n_classes):
                scaled[i, c] = np.exp(ahead[i, c] - scale[i])
        quantum = 0.0
        for c in range(n_classes):
            pignistic[row, c] = belief[row, c] = 0.0
            quantum += share * scaled[0, c]
        depth, state = 0, 20180211
        log_mass[0], tried[0] = -top[row], 0
        while depth >= 0:
            choice = tried[depth]  # side A, the other side, or every class
            tried[depth] += 1
            if choice == 3:
                depth -= 1
                continue
            if choice == 0:
                state = state * 48271 % 2147483647
                saved[depth] = quantum * state / 2147483647
            mass = np.exp(vacuous[row, depth])
            if choice < 2:
                mass = np.exp(outside[row, depth] if choice else inside[row, depth]) - mass
            size, worth = 0, 0.0
            for c in range(n_classes):
                kept = sets[depth, c] & ((choice == 2) | (by_class[c, depth] != (choice == 1)))
                sets[depth + 1, c] = kept
                size += kept
                worth += kept * scaled[depth + 1, c]
            if mass <= 0 or worth == 0:
                continue
            log_mass[depth + 1] = log_mass[depth] + np.log(mass)
            worth = np.exp(log_mass[depth + 1] + scale[depth + 1] + np.log(worth))
            if worth < quantum:
                saved[depth] += worth
                if saved[depth] < quantum:
                    continue
                saved[depth] -= quantum
                log_mass[depth + 1] += np.log(quantum / worth)
                worth = quantum
            if size > 1 and depth + 1 < n_members:
                depth += 1
                tried[depth] = 0
                continue
            for c in range(n_classes):
                if sets[depth + 1, c]:
                    pignistic[row, c] += worth / size**2
                    belief[row, c] += worth if size == 1 else 0.0
