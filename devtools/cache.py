"""Keeps slow-to-make files on disk, named by a hash of everything that went into them."""

import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

FOLDER = Path(os.environ.get("RELAYOUT_CACHE", Path.home() / ".cache/relayout"))


@functools.cache
def fingerprint(*files: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def file(inputs: object, make: Callable[[Path], object]) -> Path:
    """The file for `inputs`, which are told apart by their repr. `make` writes it if need be."""
    path = FOLDER / hashlib.sha256(repr(inputs).encode()).hexdigest()
    if not path.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
            draft = Path(folder, "draft")
            make(draft)
            draft.rename(path)
    return path


def text(inputs: object, make: Callable[[], str]) -> str:
    return file(inputs, lambda path: path.write_text(make())).read_text()


def holding(content: str) -> Path:
    """A file with this content, for a tool that cannot take it on standard input."""
    return file(content, lambda path: path.write_text(content))
