"""The measures of one replay. A measure is None where there was nothing to measure."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from msgspec import Struct
from scipy.optimize import linear_sum_assignment

from .matching import Matcher, Moment, Report, is_mostly
from .targets import Identity

UNNAMED = "(unnamed)"
MISSED = "(missed)"


class TargetScore(Struct):
    name: str
    category: str | None
    label: str | None
    required_frames: int
    recall: float | None
    seen_category: str | None
    """What most of its hits said; likewise `seen_label`, for which no label counts as an answer."""
    seen_label: str | None
    tracks: list[int]
    id_switches: int
    due_seconds: float | None
    """When it first had to be reported."""
    first_detection_seconds: float | None
    """How long after that it was."""
    azimuth_error: float | None
    heat_error: float | None


class TrackSummary(Struct):
    track: int
    category: str
    label: str | None
    first_seconds: float
    last_seconds: float
    box: tuple[int, int, int, int]

    def __str__(self) -> str:
        return (
            f"track {self.track} ({self.label or self.category}) from {self.first_seconds:.1f} s "
            f"to {self.last_seconds:.1f} s at {list(self.box)}"
        )


class Scores(Struct):
    hits: int
    misses: int
    false_boxes: int
    recall: float | None
    precision: float | None
    idf1: float | None
    id_switches: int
    category_accuracy: float | None
    type_accuracy: float | None
    azimuth_error: float | None
    heat_error: float | None
    first_detection_seconds: float | None
    confusion: dict[str, dict[str, int]]
    targets: list[TargetScore]
    false_tracks: list[TrackSummary]
    real_traffic: list[TrackSummary]


def score(matcher: Matcher, identities: Iterable[Identity]) -> Scores:
    targets = [_score_target(who, matcher.moments.get(who, [])) for who in identities]
    due = [target for target in targets if target.required_frames]
    required = [
        moment for moments in matcher.moments.values() for moment in moments if moment.target.required
    ]
    verdicts = Counter(report.verdict for reports in matcher.reports.values() for report in reports)
    hits, counted = verdicts["hit"], verdicts["hit"] + verdicts["false"]
    confusion: dict[str, Counter[str]] = {}
    for target in due:
        answer = target.seen_label or (UNNAMED if target.tracks else MISSED)
        confusion.setdefault(target.label or target.category or "unknown", Counter())[answer] += 1
    return Scores(
        hits=hits,
        misses=len(required) - hits,
        false_boxes=verdicts["false"],
        recall=_ratio(hits, len(required)),
        precision=_ratio(hits, counted),
        idf1=_ratio(2 * _identity_hits(matcher.reports), len(required) + counted),
        id_switches=sum(target.id_switches for target in targets),
        category_accuracy=_share([each.seen_category == each.category for each in due if each.category]),
        type_accuracy=_share([each.seen_label == each.label for each in due if each.label]),
        azimuth_error=_median(map(azimuth_error, required)),
        heat_error=_median(map(heat_error, required)),
        first_detection_seconds=_median(target.first_detection_seconds for target in due),
        confusion={name: dict(answers) for name, answers in confusion.items()},
        targets=targets,
        false_tracks=[summarise(each) for each in matcher.reports.values() if is_mostly(each, "false")],
        real_traffic=[summarise(each) for each in matcher.reports.values() if is_mostly(each, "real")],
    )


def azimuth_error(moment: Moment) -> float | None:
    if moment.found is None or moment.found.pose is None or moment.target.azimuth is None:
        return None
    return abs((moment.found.pose.azimuth - moment.target.azimuth + 180) % 360 - 180)


def heat_error(moment: Moment) -> float | None:
    if moment.found is None or moment.found.heat is None or moment.target.heat is None:
        return None
    return abs(moment.found.heat - moment.target.heat)


def summarise(reports: list[Report]) -> TrackSummary:
    names = Counter((report.found.category, report.found.label) for report in reports)
    middle = reports[len(reports) // 2].found
    first, last = (round(report.time, 3) for report in (reports[0], reports[-1]))
    return TrackSummary(middle.track, *names.most_common(1)[0][0], first, last, middle.box)


def _score_target(who: Identity, moments: list[Moment]) -> TargetScore:
    required = [moment for moment in moments if moment.target.required]
    hits = [moment.found for moment in required if moment.found]
    tracks = [found.track for found in hits]
    delay = None
    if hits:
        delay = round(next(moment.time for moment in required if moment.found) - required[0].time, 3)
    return TargetScore(
        name=who.name,
        category=who.category,
        label=who.label,
        required_frames=len(required),
        recall=_ratio(len(hits), len(required)),
        seen_category=_commonest(found.category for found in hits),
        seen_label=_commonest(found.label for found in hits),
        tracks=list(dict.fromkeys(tracks)),
        id_switches=sum(before != after for before, after in pairwise(tracks)),
        due_seconds=round(required[0].time, 3) if required else None,
        first_detection_seconds=delay,
        azimuth_error=_median(map(azimuth_error, required)),
        heat_error=_median(map(heat_error, required)),
    )


def _identity_hits(tracks: dict[int, list[Report]]) -> int:
    """IDTP (Ristani and others, 2016): the most boxes that match when each target has one track for good."""
    pairs = Counter(
        (target, track)
        for track, reports in tracks.items()
        for report in reports
        if report.verdict in ("hit", "false")
        for target in report.overlaps
    )
    if not pairs:
        return 0
    rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in zip(*pairs, strict=True))
    together = np.zeros((rows.max() + 1, columns.max() + 1))
    together[rows, columns] = list(pairs.values())
    return int(together[linear_sum_assignment(together, maximize=True)].sum())


def _commonest(words: Iterable[str | None]) -> str | None:
    return next((word for word, _ in Counter(words).most_common(1)), None)


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None


def _share(truths: list[bool]) -> float | None:
    return _ratio(sum(truths), len(truths))


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(float(np.median(known)), 3) if known else None
