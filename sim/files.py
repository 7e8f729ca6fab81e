"""Reading users' files within limits, and writing ours whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from sim.errors import InputError

PathLike = str | os.PathLike[str]
PRIVATE = 0o600


@dataclass
class _Used:
    """The files of one command, each by its device and number, which every link to it shares."""

    inputs: set[tuple[int, int]] = field(default_factory=set)
    outputs: dict[tuple[int, int], Path] = field(default_factory=dict)


_used: ContextVar[_Used | None] = ContextVar("used", default=None)


@contextmanager
def sparing_inputs() -> Iterator[None]:
    """Refuse, within this block, to have any file both read and written. A block inside it starts afresh."""
    token = _used.set(_Used())
    try:
        yield
    finally:
        _used.reset(token)


def note_input(file: PathLike | int) -> None:
    """Record that a file is read, and raise an `InputError` at once if it is also to be written."""
    if (used := _used.get()) and (identity := _identity(file)):
        used.inputs.add(identity)
        _refuse_both(used, identity)


def _note_output(path: Path) -> None:
    if (used := _used.get()) and (identity := _identity(path)):
        used.outputs[identity] = path
        _refuse_both(used, identity)


def _identity(file: PathLike | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 - it may be a descriptor
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _refuse_both(used: _Used, identity: tuple[int, int]) -> None:
    if identity in used.inputs and identity in used.outputs:
        raise InputError(f"{used.outputs[identity]}: is an input of this command; write to another file")


def why_not_a_file(path: Path) -> str | None:
    """Say why a path is not a file, or return None if it is one."""
    # Unlike Path's versions, these do not raise on a name that no file could have.
    if os.path.isdir(path):  # noqa: PTH112
        return "a folder, not a file"
    return None if os.path.exists(path) else "no such file"  # noqa: PTH110


def read_text(path: Path, most_bytes: int) -> str:
    """Read a UTF-8 file, refusing one of more than `most_bytes`."""
    try:
        with path.open("rb") as file:
            return read_stream(file, str(path), most_bytes)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_stream(stream: BinaryIO, name: str, most_bytes: int) -> str:
    """Read a stream as UTF-8, refusing more than `most_bytes`. Errors call it `name`."""
    with suppress(OSError):  # it may be no file
        note_input(stream.fileno())
    try:
        data = stream.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}") from None
    if len(data) > most_bytes:
        raise InputError(f"{name}: larger than the limit of {most_bytes:,} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: not UTF-8 text; save the file as UTF-8") from None


def check_writable(path: Path) -> None:
    """Raise an `InputError` if a file cannot be written, so that a long run does not fail at its end."""
    with _draft(path) as draft:
        draft.touch(PRIVATE)


def make_folder(path: Path) -> None:
    """Make a folder and its parents, and check that files can be written in it."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be made a folder: {error.strerror}") from None
    check_writable(path / "any")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Give a draft to write to, which takes the place of `path` only once it is complete.

    A file that is there keeps its owner, group, mode and links, and until then only we can read the draft.
    """
    with _draft(Path(path)) as draft:
        target = Path(path).resolve()
        is_new = not target.exists()
        draft.touch(0o666 if is_new else PRIVATE, exist_ok=False)
        yield draft
        if is_new or (target.stat().st_nlink == 1 and _copy_access(target, draft)):
            draft.replace(target)
        else:
            _move_contents(draft, target)


def copy_file(source: Path, path: Path) -> None:
    """Copy a file to a new name, for its owner, and so that nobody can read the copy who cannot read the file."""
    with _draft(path) as draft:
        draft.touch(PRIVATE, exist_ok=False)
        shutil.copyfile(source, draft)
        if draft.parent == source.resolve().parent:
            _copy_access(source, draft)
        else:  # it may be the file's folder that keeps others out
            _copy_owner(source, draft)
        draft.replace(path)


def _copy_owner(source: Path, draft: Path) -> bool:
    """Give a draft the owner and group of a file, and say whether that was allowed."""
    wanted, now = source.stat(), draft.stat()
    try:
        if (wanted.st_uid, wanted.st_gid) != (now.st_uid, now.st_gid):
            os.chown(draft, wanted.st_uid, wanted.st_gid, follow_symlinks=False)
    except OSError:
        return False
    return True


def _copy_access(source: Path, draft: Path) -> bool:
    """Give a draft the owner, group, mode and access list of a file. If that is not allowed, it stays private."""
    if not _copy_owner(source, draft):
        return False
    if sys.platform == "linux":
        with suppress(OSError):  # the list that it took from its folder, if it took one
            os.removexattr(draft, "system.posix_acl_access")
    shutil.copystat(source, draft)
    os.utime(draft)
    return True


def _move_contents(draft: Path, target: Path) -> None:
    """Write into the file itself, where renaming would take it from its owner or from its other names."""
    contents = draft.read_bytes()
    draft.unlink()  # which frees the room that is needed
    with target.open("r+b") as file:
        file.write(contents)
        file.truncate()


def write_text(path: PathLike, text: str) -> None:
    """Write a UTF-8 file whole, or leave what was there."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    try:
        with suppress(FileNotFoundError):
            path.stat()  # `exists` hides a loop of links, and `resolve` raises no OSError for one
        # Renaming a draft into place would destroy a device or a pipe, and override a read-only flag.
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise InputError(f"{path}: cannot be written: it is a folder, a device or read-only")
        _note_output(path)
        draft = path.resolve().with_name(f".{os.urandom(6).hex()}.part")
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
