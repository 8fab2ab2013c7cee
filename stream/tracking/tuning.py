"""The constants of tracking. Lengths are in working pixels."""

from typing import NamedTuple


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
    split_at: float = 2.0
    merge_at: float = 2.0
    young_merge: float = 0.5
    evidence_keep: float = 0.7
    w_bias: float = 0.0
    w_cut: float = 1.0
    w_speed: float = 1.0
    w_named: float = 0.0
    w_size: float = 0.0
    w_fill: float = 0.0
    w_pair: float = 0.0
    travel_share: float = 0.0
    odds_gain: float = 0.0
    odds_zero: float = 0.0
    name_odds: float = -9.0
    show_odds: float = -9.0
    look_seconds: float = 0.05
    proposals: float = 4.0
    looks: float = 1.0
    a: float = 0.0
    b: float = 0.0
    c: float = 0.0
    d: float = 0.0
    e: float = 0.0
    f: float = 0.0
    g: float = 0.0
    h: float = 0.0
