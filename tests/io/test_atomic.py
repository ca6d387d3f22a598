import errno

import pytest

from nap_jax.core.errors import InputError
from nap_jax.io.atomic import atomic_write, write_text


def test_the_file_appears_only_when_it_is_whole(tmp_path):
    path = tmp_path / "new" / "night.csv"
    with atomic_write(path) as temporary:
        temporary.write_text("whole")
        assert not path.exists()
    assert path.read_text() == "whole"
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_keeps_the_old_file_and_names_the_cause(tmp_path):
    path = tmp_path / "night.csv"
    write_text(path, "old")
    with pytest.raises(InputError, match=r"night\.csv.*No space"), atomic_write(path) as temporary:
        temporary.write_text("ha")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_interruption_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), atomic_write(tmp_path / "night.csv") as temporary:
        temporary.write_text("ha")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(InputError, match="cannot be written"):
        write_text(tmp_path / "out" / "night.csv", "text")
