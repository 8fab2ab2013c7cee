"""The rules, model and stages that a scenario runs with."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from ...recognizer import Model
from ...stream.config import load_config
from ...stream.messages import CATEGORIES
from ...stream.rules import CameraRules
from ...stream.settings import Settings
from ..simulator.scenario import ImpossibleValue, Scenario, SiteTable, blaming


@dataclass(frozen=True, slots=True)
class Site:
    rules: CameraRules
    settings: Settings
    model: Model
    files: tuple[Path, ...]


def load_site(scenario: Scenario) -> Site:
    """Of a site's configuration, only one camera's rules and model are used."""
    table, model_file = scenario.site, scenario.model
    rules: CameraRules = table
    if table.config:
        if table != SiteTable(config=table.config, camera=table.camera):
            raise ImpossibleValue("site.config", "give either a `config` or rules in place, not both")
        with blaming("site.config"):
            config = load_config(table.config, secrets=False)
        name = table.camera or (next(iter(config.cameras)) if len(config.cameras) == 1 else "")
        if name not in config.cameras:
            raise ImpossibleValue("site.camera", f"choose one of the cameras {', '.join(config.cameras)}")
        rules = config.cameras[name].rules
        model_file = model_file or config.cameras[name].model or config.model
    elif table.camera:
        raise ImpossibleValue("site.camera", "names a camera of a configuration; give the `config` too")
    known = [name for name, _ in rules.named()]
    for index, event in enumerate(scenario.expect.events or ()):
        if event.rule is not None and event.rule not in known:
            cause = f"there is no rule {event.rule!r}; the site has {', '.join(known) or 'none'}"
            raise ImpossibleValue(f"expect.events[{index}].rule", cause)
    with blaming("model"):
        model = Model.load(model_file) if model_file else Model.default()
    _check_names(scenario, model)
    settings = Settings(**structs.asdict(scenario.stages))
    return Site(rules, settings, model, tuple(file for file in (table.config, model_file) if file))


def _check_names(scenario: Scenario, model: Model) -> None:
    """A misspelt name is never reported, so an expectation of its absence would always hold."""
    known = {
        "category": {*CATEGORIES, *model.categories},
        "label": set(model.labels),
    }
    for table in ("found", "absent", "events"):
        for index, expected in enumerate(getattr(scenario.expect, table) or ()):
            for key, names in known.items():
                if (name := getattr(expected, key, None)) not in (None, *names):
                    cause = f"the model never says {name!r}; choose from {', '.join(sorted(names))}"
                    raise ImpossibleValue(f"expect.{table}[{index}].{key}", cause)
