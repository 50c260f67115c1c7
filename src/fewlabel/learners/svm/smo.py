"""Sequential minimal optimisation with second-order selection (Fan, Chen and Lin, 2005).

The dual is written in signed coefficients: each lies between 0 and its row's signed bound, they sum to 0,
and a row's residual is its sign less its margin. The scans pack a row's score and position into one integer,
whose maximum the compiler vectorises, as it cannot an argmax.
"""

import numpy as np

from fewlabel.runtime.jit import kernel

_BARRED = np.float32(1e30)
_FLATTEST = np.float32(1e-6)


@kernel(fastmath=True)
def solve(
    gram: np.ndarray,
    bounds: np.ndarray,
    tolerance: float,
    most_steps: int,
    coefficients: np.ndarray,
    biases: np.ndarray,
    margins: np.ndarray,
) -> None:
    """Solve one problem per row of `bounds`, and fill in its coefficients, bias and margins.

    A bound is the row's cost with the sign of its side; a row with 0 takes no part but still gets its
    margin. `gram` is the kernel matrix, with 1 on its diagonal.
    """
    n_rows = len(gram)
    positions = np.int32(1)
    while positions < n_rows:
        positions = np.int32(2 * positions + 1)
    scores = np.int32(~positions)
    residual = np.empty(n_rows, np.float32)
    cannot_rise = np.empty(n_rows, np.float32)
    cannot_fall = np.empty(n_rows, np.float32)
    for problem in range(len(bounds)):
        bound, beta = bounds[problem], coefficients[problem]
        for t in range(n_rows):
            beta[t] = 0.0
            residual[t] = 1.0 if bound[t] > 0 else -1.0
            cannot_rise[t] = 0.0 if bound[t] > 0 else _BARRED
            cannot_fall[t] = 0.0 if bound[t] < 0 else _BARRED
        i = j = np.int64(0)
        step = level = np.float32(0)
        for steps in range(most_steps + 1):
            # Apply the last step, and find the largest residual that can rise.
            best = np.int32(-(2**31))
            for t in range(n_rows):
                value = residual[t] - step * (gram[i, t] - gram[j, t])
                residual[t] = value
                bits = np.float32(value - level - cannot_rise[t]).view(np.int32)
                ordered = np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
                best = max(best, np.int32((ordered & scores) | t))
            i = np.int64(best & positions)
            if cannot_rise[i] > 0 or steps == most_steps:
                break
            level = residual[i]

            # Its partner is the row that lowers the objective most.
            best = widest = np.int32(0)
            for t in range(n_rows):
                gap = max(level - residual[t] - cannot_fall[t], np.float32(0))
                gain = gap * gap / max(np.float32(1) - gram[i, t], _FLATTEST)
                best = max(best, np.int32((np.float32(gain).view(np.int32) & scores) | t))
                widest = max(widest, np.float32(gap).view(np.int32))
            if np.int32(widest).view(np.float32) < tolerance:
                break
            j = np.int64(best & positions)

            room_i, room_j = max(bound[i], 0.0) - beta[i], beta[j] - min(bound[j], 0.0)
            move = min((level - residual[j]) / (2.0 * max(1.0 - gram[i, j], _FLATTEST)), room_i, room_j)
            beta[i] = max(bound[i], 0.0) if move > room_i * (1 - 1e-12) else beta[i] + move
            beta[j] = min(bound[j], 0.0) if move > room_j * (1 - 1e-12) else beta[j] - move
            for moved in (i, j):
                cannot_rise[moved] = 0.0 if beta[moved] < max(bound[moved], 0.0) else _BARRED
                cannot_fall[moved] = 0.0 if beta[moved] > min(bound[moved], 0.0) else _BARRED
            step = np.float32(move)

        total, free, low, high = 0.0, 0, -np.float64(_BARRED), np.float64(_BARRED)
        for t in range(n_rows):
            if cannot_rise[t] == 0 and cannot_fall[t] == 0:
                total += residual[t]
                free += 1
            elif cannot_rise[t] == 0:
                low = max(low, residual[t])
            elif cannot_fall[t] == 0:
                high = min(high, residual[t])
        # With rows on one side only, the margin is that side's sign everywhere.
        bias = (
            total / free
            if free
            else low
            if high == _BARRED
            else high
            if low == -_BARRED
            else (low + high) / 2
        )
        biases[problem] = bias = bias if abs(bias) < _BARRED else 0.0
        for t in range(n_rows):
            margins[problem, t] = (1.0 if bound[t] > 0 else -1.0) - residual[t] + bias
