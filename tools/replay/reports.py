"""The outcomes of replays as JSON, JUnit XML and one HTML file that needs no other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import jinja2
import msgspec

from ...errors import InputError
from .album import Album, Picture
from .plots import Curve, Row, curves, timeline
from .runner import Outcome, Replay

SCHEMA = 1


class _Versioned(msgspec.Struct):
    schema: int


class _Report(_Versioned):
    passed: bool
    scenarios: list[Outcome]


@dataclass(frozen=True, slots=True)
class Illustrated:
    outcome: Outcome
    timeline: list[Row]
    curves: list[Curve]
    pictures: list[Picture]


def illustrate(replay: Replay, outcome: Outcome, album: Album) -> Illustrated:
    plotted = replay.matcher, outcome.frames
    return Illustrated(outcome, timeline(*plotted), curves(*plotted), album.pictures(outcome.scores))


def write_json(path: Path, outcomes: list[Outcome]) -> None:
    report = _Report(SCHEMA, all(outcome.passed for outcome in outcomes), outcomes)
    path.write_bytes(msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n")


def read_json(path: Path) -> list[Outcome]:
    content = path.read_bytes()
    try:
        if msgspec.json.decode(content, type=_Versioned).schema > SCHEMA:
            raise InputError(f"{path} was written by a newer irwatch; upgrade, or write it again with --json")
        return msgspec.json.decode(content, type=_Report).scenarios
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not a report from `irwatch replay --json`: {error}") from None


def write_junit(path: Path, outcomes: Sequence[Outcome]) -> None:
    """A test suite for each scenario, and a test case for each expectation."""
    root = ElementTree.Element("testsuites", name="irwatch replay")
    for outcome in outcomes:
        failures = sum(not each.passed for each in outcome.checks)
        name = _xml_text(outcome.name)
        suite = ElementTree.SubElement(
            root, "testsuite", name=name, tests=str(len(outcome.checks)), failures=str(failures), errors="0"
        )
        for each in outcome.checks:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=_xml_text(each.expectation))
            if not each.passed:
                seen = _xml_text(each.seen)
                ElementTree.SubElement(case, "failure", message=seen).text = seen
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)


def write_html(path: Path, sections: Sequence[Illustrated]) -> None:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["figure"] = figure
    template = environment.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    path.write_text(template.render(sections=sections), encoding="utf-8")


def figure(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def _xml_text(text: str) -> str:
    """XML 1.0 has no way to hold control characters."""
    return re.sub(r"[\x00-\x1f]", " ", text)
