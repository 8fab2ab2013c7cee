"""The constants of tracking. Lengths are in working pixels."""

from typing import NamedTuple

import numpy as np


class Tuning(NamedTuple):
    flow_weight: float = 2.0
    margin_px: float = 5.0
    margin_share: float = 0.3
    weight_cap: float = 4.0
    trim: float = 0.01
    least_share: float = 0.15
    cut_sigma: float = 1.2
    level_sigma: float = 10.0
    fresh_px: float = 3.0
    grow_seconds: float = 0.08
    shrink_seconds: float = 0.15
    contested_gain: float = 0.15
    velocity_seconds: float = 0.15
    max_cost: float = 0.6
    travel_px: float = 4.0
    confirm_seconds: float = 0.15
    lost_seconds: float = 1.0
    report_seconds: float = 0.15
    min_size_px: float = 9.0
    split_at: float = 1.0
    merge_at: float = 2.0
    young_merge: float = 0.5
    evidence_keep: float = 0.7
    w_bias: float = -1.2
    name_odds: float = -9.0
    look_seconds: float = 0.05
    proposals: float = 119.0
    sure_cost: float = 0.4
    cap_share: float = 0.6
    clip: float = 8.0
    sweep: float = 0.0
    looks: float = 29.0
    lead_rate: float = 1.0
    mature_seconds: float = 0.4
    hold_px: float = 2.0
    s_bias: float = -1.9
    s_keep: float = 0.7
    inherit: float = 0.8
    pad: float = 0.5
    refine: float = 0.0
    blur_share: float = 0.2
    mirror_share: float = 0.4
    move_seconds: float = 0.08
    emerge: float = 0.0
    grow_rate: float = 0.4
    w_gain: float = 1.0
    w: np.ndarray = np.array(
        [
            0.0,
            1.43,
            0.66,
            0.0,
            0.0,
            -0.49,
            0.85,
            0.0,
            0.0,
            -0.47,
            0.09,
            0.35,
            0.76,
            0.0,
            0.0,
            0.0,
            1.81,
            0.95,
            0.0,
            0.0,
        ]
    )
    s: np.ndarray = np.array(
        [0.38, 2.64, 0.46, -2.14, -2.52, -0.55, 3.04, 0.0, 0.0, 1.34, 0.33, 0.0, 2.48, -1.2]
    )
