import errno
import os

import pytest

from chordwire import ChordwireError
from chordwire.disk import check_writable, written_whole

FULL_DISK = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture
def take(tmp_path):
    (tmp_path / "take.mid").write_text("old")
    return tmp_path / "take.mid"


def write(path, *, then=None, **how):
    with written_whole(path, **how) as temporary:
        temporary.write_text("new")
        if then:
            then()


def raising(error):
    def fail(*_):
        raise error

    return fail


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("error", "seen"), [(FULL_DISK, ChordwireError), (KeyboardInterrupt(), KeyboardInterrupt)]
)
def test_a_full_disk_or_ctrl_c_leaves_the_old_file_and_no_other(take, error, seen):
    with pytest.raises(seen):
        write(take, then=raising(error), overwrite=True)
    assert contents(take.parent) == {"take.mid": "old"}


def test_a_disk_that_fails_only_when_flushed_is_noticed(take, monkeypatch):
    monkeypatch.setattr(os, "fsync", raising(FULL_DISK))
    with pytest.raises(ChordwireError, match=r"take\.mid: No space left"):
        write(take, overwrite=True)
    assert contents(take.parent) == {"take.mid": "old"}


def test_a_file_that_appears_meanwhile_is_not_overwritten(tmp_path):
    path = tmp_path / "take.mid"
    with pytest.raises(ChordwireError, match="--overwrite"):
        write(path, then=lambda: path.write_text("theirs"))
    assert contents(tmp_path) == {"take.mid": "theirs"}


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_overwriting_keeps_a_link_and_a_private_mode(take):
    take.chmod(0o600)
    link = take.with_name("link.mid")
    link.symlink_to(take)
    write(link, overwrite=True)
    assert (link.is_symlink(), take.read_text(), take.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_an_impossible_place_is_refused_before_the_work(take):
    with pytest.raises(ChordwireError, match="is not a folder"):
        check_writable(take / "deeper" / "a.mid")
    with pytest.raises(ChordwireError, match="not an ordinary file"):
        check_writable(take.parent, overwrite=True)
