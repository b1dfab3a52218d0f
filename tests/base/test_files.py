import pytest

from exact01 import InputError, solve


@pytest.mark.parametrize(
    "options",
    [{"certificate": None}, {"checkpoint": None}, {"export_model": None, "engine": "mip"}],
    ids=lambda options: next(iter(options)),
)
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("folder.lp", "not a regular file"),
        ("no/out.lp", "folder does not exist"),
        ("x" * 300 + ".lp", "too long"),
        ("a\0.lp", "must be the path of a file"),
    ],
    ids=["folder", "missing", "long", "null"],
)
def test_every_output_is_refused_alike_before_the_search(tmp_path, options, name, message):
    (tmp_path / "folder.lp").mkdir()
    given = {key: value or f"{tmp_path}/{name}" for key, value in options.items()}
    with pytest.raises(InputError, match=message):
        solve([0, 1, 2], [0, 1, 0], progress=pytest.fail, **given)
