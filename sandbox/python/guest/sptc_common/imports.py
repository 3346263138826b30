"""What can be imported: the standard library, the host's packages, and modules that the program has written."""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

SITE_PACKAGES = f"/lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"

# These could only crash, since the machine lacks the imports of WebAssembly that they need.
_ABSENT = ("pyodide", "_pyodide", "_pyodide_core", "ctypes", "_ctypes")


class _Absent:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name in _ABSENT or name.startswith(("_test", "_xxtest")):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


class _Wheels:
    """A wheel of pure Python is a zip file that can be imported from as it is."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, _list_wheels()) if path is None else None

    @staticmethod
    def find_distributions(context: Any) -> object:
        """Many packages ask `importlib.metadata` for their own version as they are imported."""
        return PathFinder.find_distributions(type(context)(name=context.name, path=_list_wheels()))


def _list_wheels() -> list[str]:
    return [f"{SITE_PACKAGES}/{file}" for file in sorted(os.listdir(SITE_PACKAGES)) if file.endswith(".whl")]


def _refuse_system(command: object) -> int:
    raise OSError("Processes are not supported.")


def install() -> None:
    sys.meta_path[:] = [_Absent, *sys.meta_path, _Wheels]
    sys.path += [SITE_PACKAGES, ""]
    # C's `system` would only return -1, which no model checks.
    os.system = _refuse_system
