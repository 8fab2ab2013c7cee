import json
from pathlib import Path

import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.recognizer import Model, Recognizer, appearance, train
from irwatch.recognizer.model import DEFAULT_PATH


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "toys.model")
    return tmp_path / "toys.model"


def rewrite(path, header=None, **changes):
    with np.load(path) as archive:
        arrays = {**archive, **changes}
    text = json.dumps(json.loads(arrays["header"].tobytes()) | (header or {}))
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(text.encode(), np.uint8)})


def answer(model, toys):
    return Recognizer(model).recognize(toys.draw("b", 22, (0.3, 0)), toys.box)


@pytest.mark.parametrize("keep_views", [True, False])
def test_a_loaded_model_answers_alike(toys, tmp_path, keep_views):
    model = toys.train("ab", [(0, 0), (1, 0)])
    model.save(tmp_path / "m", keep_views=keep_views)
    loaded = Model.load(tmp_path / "m")
    assert answer(loaded, toys) == answer(model, toys)
    assert len(loaded.lessons) == keep_views
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_new_features_refit_a_model_from_its_views(model, toys, saved):
    rewrite(saved, {"appearance_version": appearance.VERSION - 1}, **{"0/basis": np.zeros(1)})
    assert answer(Model.load(saved), toys) == answer(model, toys)


def test_new_features_need_views(model, saved):
    model.save(saved, keep_views=False)
    rewrite(saved, {"appearance_version": appearance.VERSION - 1})
    with pytest.raises(InputError, match="no views to refit"):
        Model.load(saved)


def test_an_addition_refers_to_the_default_and_follows_it(toys, saved):
    model = toys.train("c", base=toys.train("b", base=Model.default(), categories={"car": "saloon"}))
    model.save(saved)
    assert saved.stat().st_size < DEFAULT_PATH.stat().st_size
    assert Model.load(saved).eigenspaces[0] is Model.default().eigenspaces[0]
    rewrite(saved, {"default_digest": "of an earlier release"}, **{"0/basis": np.zeros(1)})
    loaded = Model.load(saved)
    assert (loaded.labels, loaded.categories) == (model.labels, model.categories)
    assert answer(loaded, toys) == answer(model, toys)


def test_an_addition_to_a_model_without_views_holds_a_copy(model, toys, saved):
    model.save(saved, keep_views=False)
    toys.train("f", base=Model.load(saved)).save(saved)
    Model.load(saved).save(saved)
    assert Model.load(saved).labels == tuple("abcdef")


def test_a_model_of_the_first_format_opens(toys):
    model = Model.load(Path(__file__).with_name("format-1.npz"))
    assert [Recognizer(model).recognize(toys.draw(name, 90), toys.box).best for name in "ab"] == ["a", "b"]


def test_a_newer_format_is_refused(saved):
    rewrite(saved, {"irwatch_model": 2, "spaces": "anything"})
    with pytest.raises(InputError, match=r"newer.*upgrade"):
        Model.load(saved)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_is_refused(saved, share):
    saved.write_bytes(saved.read_bytes()[: int(share * saved.stat().st_size)])
    with pytest.raises(InputError, match=r"toys\.model is damaged"):
        Model.load(saved)


@pytest.mark.parametrize(
    "damage",
    [
        {"0/basis": np.zeros((24, 5))},
        {"0/anchors": np.zeros(3)},
        {"1/noise": np.zeros(576)},
        {"1/mean": np.full(576, np.nan)},
        {"2/spread": np.zeros((24, 24))},
        {"calibration/full": np.zeros((2, 3))},
        {"pictures": np.zeros(10, np.uint8)},
        {"0/mean": np.array([{}])},
        {"header": {"categories": {}}},
        {"header": {"spaces": []}},
    ],
)
def test_inconsistent_contents_are_refused(saved, damage):
    rewrite(saved, **damage)
    with pytest.raises(InputError, match="damaged"):
        Model.load(saved)


def test_paths_that_cannot_be_used(model, tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        Model.load(tmp_path / "absent")
    with pytest.raises(InputError, match="cannot write"):
        model.save(tmp_path / "absent" / "m")


def test_a_failed_save_keeps_the_old_file(saved, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(InputError, match="No space"):
        train([np.eye(8)], ["a"]).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
