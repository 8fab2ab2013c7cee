"""How sharp a camera's picture is, so that an object's outline can be judged against it."""

import numpy as np

_RUN_PX = 16
# In focus, an edge climbs this share of its height within two pixels.
_SHARP, _LEAST_FOCUS, _RAMP = 0.75, 0.55, 0.35


def measure_focus(background: np.ndarray) -> float:
    """From the strongest edges of the lower half, where clouds are rare."""
    rows = background[len(background) // 2 :: 4, : background.shape[1] // _RUN_PX * _RUN_PX]
    runs = rows.reshape(-1, _RUN_PX)
    steps = np.abs(runs[:, 2:] - runs[:, :-2]).max(axis=1)
    strongest = steps.argsort()[-1 - len(steps) // 20 :]
    climbs = (steps[strongest] + 1e-6) / (np.ptp(runs[strongest], axis=1) + 1e-6)
    focus = float(np.median(climbs)) / _SHARP
    # Gentler slopes than any lens gives are smooth ground, which says nothing.
    return min(max(focus, _LEAST_FOCUS), 1.0) if focus > _RAMP else 1.0
