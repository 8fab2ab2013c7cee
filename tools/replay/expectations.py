"""Holding a replay against what its scenario expects. A failure says which, when, and what was seen."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct, json, structs

from ...stream.messages import Event
from ..simulator.scenario import Absent, Expectations, ExpectedEvent, Found
from .matching import Matcher, Moment
from .scores import Scores, TargetScore, summarise
from .targets import stands_in

_MAX_LISTED = 5


class Check(Struct):
    expectation: str
    passed: bool
    seen: str


def check(expect: Expectations, scores: Scores, matcher: Matcher, events: list[Event]) -> list[Check]:
    moments = {who.name: each for who, each in matcher.moments.items()}
    targets = {target.name: target for target in scores.targets}
    checks = list(_check_measures(expect, scores, matcher))
    checks += [_check_found(each, targets[each.actor], moments.get(each.actor, [])) for each in expect.found]
    checks += [_check_absent(each, matcher) for each in expect.absent]
    if expect.events is not None:
        checks += _check_events(expect.events, events)
    return checks


def _check_measures(expect: Expectations, scores: Scores, matcher: Matcher) -> Iterator[Check]:
    due = [target for target in scores.targets if target.required_frames]

    def missed() -> Iterable[str]:
        spans = {who.name: _missed_spans(moments) for who, moments in matcher.moments.items()}
        return (f"{name} missed {when}" for name, when in spans.items() if when)

    def false() -> Iterable[object]:
        wrong = ([each for each in track if each.verdict == "false"] for track in matcher.reports.values())
        return map(summarise, sorted(filter(None, wrong), key=len, reverse=True))

    def switched() -> Iterable[str]:
        return (f"{_since(each)} had tracks {each.tracks}" for each in due if each.id_switches)

    def misnamed() -> Iterable[str]:
        wrong = (each for each in due if each.label and each.seen_label != each.label)
        return (f"{_since(each)} was {_seen_as(each)}" for each in wrong)

    def worst(measure: str) -> Iterable[str]:
        known = [each for each in due if getattr(each, measure) is not None]
        known.sort(key=lambda each: -getattr(each, measure))
        return (f"{_since(each)} off by {getattr(each, measure):g}" for each in known)

    measures: dict[str, tuple[float | None, Callable[[], Iterable[object]]]] = {
        "min_recall": (scores.recall, missed),
        "min_precision": (scores.precision, false),
        "min_idf1": (scores.idf1, lambda: [*switched(), *missed(), *false()]),
        "min_type_accuracy": (scores.type_accuracy, misnamed),
        "max_false_tracks": (len(scores.false_tracks), lambda: scores.false_tracks),
        "max_id_switches": (scores.id_switches, switched),
        "max_azimuth_error": (scores.azimuth_error, lambda: worst("azimuth_error")),
        "max_heat_error": (scores.heat_error, lambda: worst("heat_error")),
    }
    for key, (value, culprits) in measures.items():
        limit = getattr(expect, key)
        if limit is None:
            continue
        if value is None:
            yield Check(f"{key} = {limit:g}", False, "nothing was reported to measure it on")
            continue
        passed = value >= limit if key.startswith("min") else value <= limit
        yield Check(f"{key} = {limit:g}", passed, f"{value:g}" + ("" if passed else f": {_list(culprits())}"))


def _check_found(found: Found, target: TargetScore, moments: list[Moment]) -> Check:
    name = f"found {_terms(found)}"
    if target.recall is None or target.due_seconds is None:
        why = "too small, hidden, cut off or standing still" if moments else "never in the picture"
        return Check(name, False, f"{target.name} was never required, as it is {why}; check its path")
    faults = []
    if target.recall < found.min_recall or not target.tracks:
        faults.append(f"missed {_missed_spans(moments)}")
    if found.category not in (None, target.seen_category) or found.label not in (None, target.seen_label):
        faults.append("not named as expected")
    if found.max_tracks is not None and len(target.tracks) > found.max_tracks:
        faults.append(f"split over tracks {target.tracks}")
    if found.within_seconds is not None and target.tracks:
        first = next(
            (
                moment.time
                for moment in moments
                if moment.found
                and found.category in (None, moment.found.category)
                and found.label in (None, moment.found.label)
            ),
            None,
        )
        if first is not None and first > target.due_seconds + found.within_seconds + 1e-3:
            faults.append(f"first reported as such at {first:.1f} s")
    seen = f"{_since(target)} was {_seen_as(target)}"
    if target.tracks:
        seen += f", found in {target.recall:.0%} of its frames"
    return Check(name, not faults, "; ".join([seen, *faults]))


def _check_absent(absent: Absent, matcher: Matcher) -> Check:
    offenders = []
    for reports in matcher.reports.values():
        offending = [
            report
            for report in reports
            if report.verdict != "real"
            and absent.covers(report.time)
            and absent.category in (None, report.found.category)
            and absent.label in (None, report.found.label)
            and (absent.polygon is None or stands_in(report.found.box, [absent.polygon]))
        ]
        if offending:
            offenders.append(summarise(offending))
    return Check(f"absent {_terms(absent) or 'anything'}", not offenders, _list(offenders))


def _check_events(expected: Sequence[ExpectedEvent], events: list[Event]) -> Iterator[Check]:
    for wanted in expected:
        count = sum(_fits(event, wanted) for event in events)
        seen = f"{count} such"
        if count != wanted.count:
            seen += f"; the events were: {_list(map(describe_event, events))}"
        yield Check(f"events {_terms(wanted)}", count == wanted.count, seen)
    others = [event for event in events if not any(_fits(event, wanted) for wanted in expected)]
    yield Check("no other events", not others, _list(map(describe_event, others)))


def describe_event(event: Event) -> str:
    return f"{event.describe()} at {event.time:.1f} s"


def _fits(event: Event, wanted: ExpectedEvent) -> bool:
    return (
        event.type == wanted.type
        and wanted.covers(event.time)
        and wanted.rule in (None, event.rule)
        and wanted.direction in (None, event.direction)
        and wanted.category in (None, event.object.category if event.object else None)
    )


def _missed_spans(moments: list[Moment]) -> str:
    spans: list[list[float]] = []
    missing = False
    for moment in moments:
        missed = moment.target.required and moment.found is None
        if missed and not missing:
            spans.append([moment.time, moment.time])
        if missed:
            spans[-1][1] = moment.time
        missing = missed
    longest = sorted(sorted(spans, key=lambda span: span[0] - span[1])[:3])
    more = f" and {len(spans) - 3} shorter times" if len(spans) > 3 else ""
    return ", ".join(f"from {start:.1f} to {end:.1f} s" for start, end in longest) + more


def _since(target: TargetScore) -> str:
    return f"{target.name} (due at {target.due_seconds:.1f} s)"


def _seen_as(target: TargetScore) -> str:
    if not target.tracks:
        return "never found"
    return f"seen as {target.seen_category}, {target.seen_label or 'no type'}"


def _terms(table: Struct) -> str:
    """The keys that were set, much as the scenario spells them."""
    values = ((field.name, getattr(table, field.name), field.default) for field in structs.fields(table))
    return ", ".join(
        f"{key} = {json.encode(value).decode()}" for key, value, default in values if value != default
    )


def _list(items: Iterable[object]) -> str:
    words = [str(item) for item in items]
    more = f"; and {len(words) - _MAX_LISTED} more" if len(words) > _MAX_LISTED else ""
    return "; ".join(words[:_MAX_LISTED]) + more or "none"
