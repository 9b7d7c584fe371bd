"""Changes to local folders that survive a crash."""

import ctypes
import errno
import os
from pathlib import Path

_AT_FDCWD = -100
_RENAME_NOREPLACE = 1
_UNSUPPORTED = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EPERM}


def sync_folder(folder: Path) -> None:
    # A drop box may be written but not read, and some network file systems cannot sync a folder.
    _sync(folder, excused={errno.EACCES, errno.EINVAL, errno.ENOTSUP})


def sync_file(path: Path) -> None:
    # Moving a file takes no right to read it.
    _sync(path, excused={errno.EACCES})


def make_folders(folder: Path) -> None:
    if not folder.is_dir():
        make_folders(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def rename_without_replacing(source: Path, target: Path) -> None:
    """Move a file in the safest way that its file system has. Raise `FileExistsError` if the name is in use."""
    for move in (_rename_exclusively, _link_then_unlink):
        try:
            return move(source, target)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
    return _look_then_rename(source, target)


def _rename_exclusively(source: Path, target: Path) -> None:
    renameat2 = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if renameat2 is None:
        raise _os_error(errno.ENOSYS)
    if renameat2(_AT_FDCWD, bytes(source), _AT_FDCWD, bytes(target), _RENAME_NOREPLACE):
        raise _os_error(ctypes.get_errno())


def _link_then_unlink(source: Path, target: Path) -> None:
    # The new name is on disk before the old one goes, so a crash leaves two names, never none.
    os.link(source, target)
    sync_folder(target.parent)
    try:
        source.unlink(missing_ok=True)
    except OSError:
        target.unlink()
        raise


def _look_then_rename(source: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise _os_error(errno.EEXIST)
    source.rename(target)


def _sync(path: Path, *, excused: set[int]) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in excused:
            raise


def _os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))
