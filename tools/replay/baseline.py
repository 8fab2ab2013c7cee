"""Whether a replay did worse than an earlier one."""

from .expectations import Check
from .runner import Outcome

# Rounding differs between processors and can tip a decision, so a little slack is allowed.
_MAY_FALL = {
    "recall": 0.03,
    "precision": 0.03,
    "idf1": 0.05,
    "category_accuracy": 0.01,
    "type_accuracy": 0.01,
}
_MAY_RISE = {"azimuth_error": 5.0, "heat_error": 0.05, "first_detection_seconds": 0.2, "id_switches": 0}


def compare(outcome: Outcome, baseline: list[Outcome]) -> Check:
    name = "no worse than the baseline"
    before = next((each for each in baseline if each.name == outcome.name), None)
    if before is None:
        return Check(name, False, "the baseline lacks this scenario; write it again with --json")
    losses = []
    for measure, slack in (_MAY_FALL | _MAY_RISE).items():
        then, now = getattr(before.scores, measure), getattr(outcome.scores, measure)
        if then is not None and (now is None or (then - now if measure in _MAY_FALL else now - then) > slack):
            losses.append(f"{measure} went from {then:g} to {'nothing' if now is None else format(now, 'g')}")
    if len(outcome.scores.false_tracks) > len(before.scores.false_tracks):
        losses.append(
            f"false tracks went from {len(before.scores.false_tracks)} to {len(outcome.scores.false_tracks)}"
        )
    held = {each.expectation for each in before.checks if each.passed}
    losses += [
        f"{each.expectation} held before"
        for each in outcome.checks
        if not each.passed and each.expectation in held
    ]
    return Check(name, not losses, "; ".join(losses) or "no measure is worse")
