"""Telling whose each session is, from the folders of a pilot group's logs."""

import os
from collections.abc import Sequence
from pathlib import Path

from sim import text
from sim.errors import InputError
from sim.logs.corpus import Session

OWN_FOLDERS = ("projects", "sessions", ".claude/projects", ".codex/sessions")
"""A folder that holds one of these is a copy of somebody's home, or of a harness's folder in it."""

Folders = dict[Path | None, list[Session]]
"""The sessions in each folder that could be a person's. Those in no such folder are under None."""


def by_folder(paths: Sequence[str], sessions: Sequence[Session]) -> Folders:
    """Sort sessions by the path that they came from or, if there is one path, by the folders directly inside it."""
    roots = {Path(os.fsencode(os.path.expanduser(path)).decode(errors="replace")) for path in paths}  # noqa: PTH111 - it never raises
    folders: Folders = {}
    for session in sessions:
        file = Path(session.file)
        above = (file, *file.parents)
        if len(roots) > 1:
            folder = next((path for path in above if path in roots), None)
        else:
            folder = next((path for path in above[1:] if path.parent in roots and path not in roots), None)
        folders.setdefault(folder, []).append(session)
    return folders


def plainly_people(folders: Folders) -> bool:
    """Whether the folders must be those of several people, and not the projects of one."""
    return len(folders) > 1 and all(
        folder and any(os.path.isdir(folder / name) for name in OWN_FOLDERS)  # noqa: PTH112 - it never raises
        for folder in folders
    )


def could_be_people(folders: Folders) -> bool:
    """Whether every session is in one of several folders."""
    return len(folders) > 1 and all(folder and os.path.isdir(folder) for folder in folders)  # noqa: PTH112


def people_in(folders: Folders) -> list[list[Session]]:
    """Return each person's sessions. From here on nobody has a name."""
    if loose := folders.get(None):
        raise InputError(
            f"--team: expected a folder for each person, but found {text.plural(len(loose), 'session')} "
            f"outside any, such as {loose[0].file}"
        )
    return list(folders.values())
