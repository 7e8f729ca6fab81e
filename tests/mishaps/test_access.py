"""A file that is replaced stays its owner's, and no draft or copy of it is open to more people than it is."""

import os
import stat
import struct
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from sim import files
from sim.harnesses.choices import Edit
from sim.harnesses.editing import apply_edits
from sim.harnesses.settings_file import read_settings_file

BEFORE, AFTER = '{"key": "hunter2", "long": "since gone"}', '{\n  "key": "hunter2"\n}\n'
OWNER, GROUP, COLLEAGUE = 4001, 4002, 4003
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


@pytest.fixture
def settings(tmp_path):
    usual = os.umask(0o022)
    (path := tmp_path / "home" / "settings.json").parent.mkdir()
    path.write_text(BEFORE)
    path.chmod(0o640)
    yield path
    os.umask(usual)


def apply(path):
    return apply_edits(read_settings_file(path), [Edit(("long",))])


def access(path):
    status = path.stat()
    return status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)


@contextmanager
def watching(folder):
    """Collect the access to every file in a folder, at each call of a built-in. Even an empty one can be held open."""
    seen, before = set(), sys.getprofile()
    sys.setprofile(lambda _, event, __: event == "c_return" and seen.update(map(access, folder.iterdir())))
    try:
        yield seen
    finally:
        sys.setprofile(before)


def test_no_draft_or_copy_of_a_private_file_is_ever_open_to_others(settings):
    settings.chmod(0o600)
    apply(settings)  # so that what it imports is not watched
    with watching(settings.parent) as seen:
        apply(settings)
    assert {mode for _, _, mode in seen} == {0o600}


def test_a_new_file_gets_the_usual_mode_and_a_replaced_one_a_new_time(settings):
    os.utime(settings, (0, 0))
    for path in (settings, new := settings.with_name("new.csv")):
        files.write_text(path, "new")
    assert (access(new)[2], access(settings)[2], settings.stat().st_mtime > 0) == (0o644, 0o640, True)


@as_root
def test_root_leaves_the_file_and_its_copy_to_their_owner(settings):
    os.chown(settings, OWNER, GROUP)
    apply(settings)
    with watching(settings.parent) as seen:
        copy = apply(settings)
    assert [access(path) for path in (settings, copy)] == [(OWNER, GROUP, 0o640)] * 2
    assert {group for _, group, mode in seen if mode != 0o600} == {GROUP}


def test_one_who_may_not_give_a_file_away_does_not_take_it(settings, monkeypatch):
    inode = settings.stat().st_ino
    monkeypatch.setattr(files, "_copy_owner", lambda *_: False)
    copy = apply(settings)
    assert (settings.stat().st_ino, access(settings)[2], settings.read_text()) == (inode, 0o640, AFTER)
    assert (access(copy)[2], copy.read_text()) == (0o600, BEFORE)


def test_every_name_of_a_file_has_the_change(settings, tmp_path):
    (other := tmp_path / "dotfile.json").hardlink_to(settings)
    copy = apply(settings)
    assert (other.samefile(settings), other.read_text(), copy.read_text()) == (True, AFTER, BEFORE)
    assert sorted(settings.parent.iterdir()) == [settings, copy]


def test_a_link_stays_and_a_copy_outside_the_file_s_folder_is_private(settings, tmp_path):
    (link := tmp_path / "settings.json").symlink_to(settings)
    copy = apply(link)
    assert (link.readlink(), settings.read_text(), access(settings)[2]) == (settings, AFTER, 0o640)
    assert (copy, copy.read_text(), access(copy)[2]) == (Path(f"{link}.bak"), BEFORE, 0o600)


@pytest.mark.skipif(sys.platform != "linux", reason="the access lists are Linux's")
@pytest.mark.parametrize("kind", ["access", "default"])
def test_a_file_keeps_its_own_access_list_and_takes_none_from_its_folder(kind, settings):
    def lists(path):
        return {name: os.getxattr(path, name) for name in os.listxattr(path)}

    # The owner may write, one colleague may read, and the group and others may not.
    entries = [(1, 6, -1), (2, 4, COLLEAGUE), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    packed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(settings if kind == "access" else settings.parent, f"system.posix_acl_{kind}", packed)
    except OSError:
        pytest.skip("this file system has no access lists")
    before, copy = lists(settings), apply(settings)
    assert lists(settings) == lists(copy) == before
