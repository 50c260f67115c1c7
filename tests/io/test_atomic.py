"""Output appears whole or not at all."""

import errno

import pytest

from fewlabel import InputError
from fewlabel.io.atomic import atomic_folder, atomic_path

FAILURES = [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), InputError)]


@pytest.mark.parametrize(("failure", "raised"), FAILURES)
def test_a_failure_leaves_the_earlier_file(tmp_path, failure, raised):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(raised), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise failure
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("failure", "raised"), FAILURES)
def test_a_failure_leaves_the_earlier_folder(tmp_path, failure, raised):
    with atomic_folder(tmp_path / "out") as folder:
        (folder / "a").touch()
    with pytest.raises(raised), atomic_folder(tmp_path / "out") as folder:
        (folder / "b").touch()
        raise failure
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "out"]


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    with atomic_path(path) as temporary:
        temporary.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
