"""State that no variable holds: files, the seed of `random`, and a few settings. Each is a hidden variable."""

import os
import random
import sys
from collections.abc import Callable
from typing import Any

from sptc_common import chance, host

_FOLDERS = ("/home/user", "/tmp")


class FileBytes:
    """A file, which is read only if the last copy did not have it as it is."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.size = os.path.getsize(path)
        self.key = (path, host.files_version())

    def read(self) -> bytes:
        with open(self.path, "rb") as file:
            return file.read()


def _read_files() -> dict[str, object]:
    """A folder is `None`, and a link is its target."""
    files: dict[str, object] = {}
    folders = [folder for folder in _FOLDERS if os.path.isdir(folder)] if host.files_version() else []
    for folder in folders:
        for entry in os.scandir(folder) if os.access(folder, os.R_OK | os.X_OK) else ():
            if entry.is_symlink():
                files[entry.path] = os.readlink(entry.path)
            elif entry.is_dir():
                files[entry.path] = None
                folders.append(entry.path)
            elif os.access(entry.path, os.R_OK):
                files[entry.path] = FileBytes(entry.path)
    return files


def _write_files(files: dict[str, Any]) -> None:
    for path, contents in files.items():
        if contents is None:
            os.makedirs(path, exist_ok=True)
        elif isinstance(contents, bytes):
            with open(path, "wb") as file:
                file.write(contents)
        elif not os.path.lexists(path):
            os.symlink(contents, path)


_initial: dict[str, Any] = {}


def _settings() -> dict[str, Any]:
    environment = {os.fsdecode(name): os.fsdecode(value) for name, value in vars(os.environ)["_data"].items()}
    return {"folder": os.getcwd(), "recursion": sys.getrecursionlimit(), "path": [*sys.path], "environ": environment}


def note_initial_settings() -> None:
    _initial.update(_settings())


def _read_settings() -> dict[str, Any]:
    changed = {name: value for name, value in _settings().items() if value != _initial[name]}
    if "path" in changed:
        # The rest of it depends on the version of Python.
        changed["path"] = [entry for entry in changed["path"] if entry not in _initial["path"]]
    return changed


def _write_settings(changed: dict[str, Any]) -> None:
    os.chdir(changed.get("folder", "."))
    sys.setrecursionlimit(changed.get("recursion", sys.getrecursionlimit()))
    sys.path[:0] = [entry for entry in changed.get("path", ()) if entry not in sys.path]
    os.environ.update(changed.get("environ", {}))


# In the order of loading. One function reads each, as something false if it is untouched, and one sets it.
HIDDEN: dict[str, tuple[Callable[[], object], Callable[[Any], object]]] = {
    "<files>": (_read_files, _write_files),
    "<settings>": (_read_settings, _write_settings),
    "<random>": (lambda: chance.pinned and random.getstate(), chance.setstate),
}
