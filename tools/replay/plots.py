"""The numbers behind the HTML report's plots. Time runs from 0 to 1 across a plot."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from .matching import Matcher, Moment

_MAX_ROWS = 60
_MAX_CURVES = 6
_MAX_POINTS = 150


@dataclass(frozen=True, slots=True)
class Row:
    """One bar of the timeline, as (start, length, state)."""

    name: str
    spans: list[tuple[float, float, str]]


@dataclass(frozen=True, slots=True)
class Curve:
    """Points are (time, value as a share of `top`)."""

    title: str
    top: float
    true: list[tuple[float, float]]
    reported: list[tuple[float, float]]


def timeline(matcher: Matcher, frames: int) -> list[Row]:
    states: list[tuple[str, Sequence[tuple[int, str]]]] = [
        (who.name, [(moment.frame, _state(moment)) for moment in moments])
        for who, moments in matcher.moments.items()
    ]
    states += [
        (f"track {track}", stray)
        for track, reports in matcher.reports.items()
        if (stray := [(each.frame, each.verdict) for each in reports if each.verdict in ("false", "real")])
    ]
    return [Row(name, _spans(marks, frames)) for name, marks in states[:_MAX_ROWS]]


def curves(matcher: Matcher, frames: int) -> list[Curve]:
    vehicles = [
        (who, moments) for who, moments in matcher.moments.items() if moments[0].target.heat is not None
    ]
    plotted = []
    for who, moments in vehicles[:_MAX_CURVES]:
        moments = moments[:: len(moments) // _MAX_POINTS + 1]
        found = [(each.frame, each.found) for each in moments if each.found]
        azimuths = [(each.frame, each.target.azimuth) for each in moments]
        heats = [(each.frame, each.target.heat) for each in moments]
        plotted += [
            _curve(
                f"{who.name}: azimuth",
                360,
                frames,
                azimuths,
                [(n, f.pose.azimuth) for n, f in found if f.pose],
            ),
            _curve(f"{who.name}: heat", 1, frames, heats, [(n, f.heat) for n, f in found]),
        ]
    return plotted


def _curve(title: str, top: float, frames: int, *series: list[tuple[int, float | None]]) -> Curve:
    top = max([top, *(value for points in series for _, value in points if value is not None)])
    true, reported = (
        [(frame / frames, value / top) for frame, value in points if value is not None] for points in series
    )
    return Curve(title, round(top, 1), true, reported)


def _state(moment: Moment) -> str:
    who, found = moment.target.who, moment.found
    if found is None:
        return "missed" if moment.target.required else "optional"
    return "named" if who.category in (None, found.category) and who.label in (None, found.label) else "found"


def _spans(marks: Sequence[tuple[int, str]], frames: int) -> list[tuple[float, float, str]]:
    spans = []
    # Frame minus position is constant along a run without gaps.
    for (_, state), run in groupby(enumerate(marks), lambda each: (each[1][0] - each[0], each[1][1])):
        numbers = [frame for _, (frame, _) in run]
        spans.append((numbers[0] / frames, len(numbers) / frames, state))
    return spans
