"""Finds the `sptc` program."""

from __future__ import annotations

import json
import os
import shutil
from importlib import metadata
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from ._channel import SptcError

MAIN = Path("dist/src/cli/main.js")


def find_server() -> list[str]:
    """The command that starts the server. One that the project has installed comes before any other."""
    if named := os.environ.get("SPTC_SERVER"):
        if not Path(named).is_file():
            raise SptcError(f"SPTC_SERVER must be the path of the sptc program, but there is no file {named}.")
        return [_node(), named, "serve"] if named.endswith(".js") else [named, "serve"]
    url, from_git = _origin()
    installed = Path(url2pathname(urlparse(url).path)) if url.startswith("file:") and not from_git else None
    # This package is clients/python in a checkout, and in the npm package too.
    folders = [Path(__file__).resolve().parent.parent.parent, *filter(None, [installed])]
    checkouts = [folder.parent.parent for folder in folders if folder.match("clients/python")]
    here = Path.cwd()
    for root in [*(folder / "node_modules/sptc" for folder in (here, *here.parents)), *checkouts]:
        if (root / MAIN).is_file():
            return [_node(), str(root / MAIN), "serve"]
    if program := shutil.which("sptc"):
        return [program, "serve"]
    checkout = next((root for root in checkouts if root.is_dir()), None)
    source = f"git+{url}" if from_git else "<the git URL of sptc>"
    step = f"`npm install` in {checkout}" if checkout else f"`npm install {source}` in your project's folder"
    raise SptcError(f"The sptc server was not found: run {step}, or set SPTC_SERVER to its path.")


def _origin() -> tuple[str, bool]:
    """The URL that this package was installed from, as the installer recorded it, and whether it is a repository's."""
    try:
        record = json.loads(metadata.distribution("sptc").read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        record = {}
    return record.get("url", ""), "vcs_info" in record


def _node() -> str:
    if node := shutil.which("node"):
        return node
    raise SptcError("The sptc server needs Node 20.19 or later, and `node` is not on PATH: see https://nodejs.org.")
