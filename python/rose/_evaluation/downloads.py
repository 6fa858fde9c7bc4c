"""Finds the file of one of the paper's sets. rose ships none, as several state no licence."""

from __future__ import annotations

import codecs
import hashlib
from pathlib import Path, PurePosixPath

from rose._errors import InputError
from rose._evaluation.paper import SETS

UPSTREAM = "https://raw.githubusercontent.com"


def find_set(name: str, data_dir: Path | None) -> Path:
    place = f"{name}/{PurePosixPath(SETS[name].source).name}"
    if data_dir is None:
        return _download(name, place)
    for file in (data_dir / place, data_dir / "sets" / place):
        if file.is_file():
            return file
    raise InputError(f"{data_dir} holds no {place}, which is {UPSTREAM}/{SETS[name].source}")


def is_published(name: str, file: Path) -> bool:
    """Git on Windows changes the line ends, and an editor may add a byte order mark."""
    data = file.read_bytes()
    versions = (data, data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))
    return SETS[name].sha256 in (hashlib.sha256(version).hexdigest() for version in versions)


def _download(name: str, place: str) -> Path:
    import pooch

    url, target = f"{UPSTREAM}/{SETS[name].source}", pooch.os_cache("rose") / place
    try:
        return Path(pooch.retrieve(url, SETS[name].sha256, target.name, target.parent))
    except OSError as error:
        cause = f"{type(error).__name__}: {str(error)[:120]}"
    except ValueError:
        cause = "its checksum is not the published file's"
    raise InputError(f"cannot download {url} ({cause}): save it as DIR/{place}, and use --data-dir")
