import pytest

from irwatch.stream.toml_lines import place

TEXT = """seed = 1
[[actors]]
speed = 3
path = [
    [1, 2],
]

[[actors]]
# speed = 4
speed = 5
[cameras."north gate"]
fps = 2
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("key", "line"),
    [
        ("seed", 1),
        ("actors[0].path[0][1]", 4),
        ("actors[1].speed", 10),
        ("actors[1].absent", 8),
        ("cameras.north gate.fps", 12),
    ],
)
def test_the_line_of_a_key(tmp_path, key, line, newline):
    path = tmp_path / "a.toml"
    path.write_text(TEXT, newline=newline)
    assert place(path, key) == f"{path}, line {line}: {key}"


def test_a_key_that_is_nowhere_has_no_line(tmp_path):
    (tmp_path / "a.toml").write_text(TEXT)
    assert place(tmp_path / "a.toml", "seconds").endswith("a.toml: seconds")
