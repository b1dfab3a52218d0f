"""Deciding, before a search starts, whether it can leave a certificate."""

import os
from pathlib import Path
from typing import Any

from exact01.base.errors import InputError
from exact01.base.text import quoted


def refuse_certificate(certificate: object, model: str) -> None:
    """Call this before solving a `model` that certificates do not cover, with the path asked for or None.

    >>> refuse_certificate("proof.cert", "the engine 'mip'")
    Traceback (most recent call last):
    exact01.base.errors.InputError: there is no certificate for the engine 'mip'; solve without asking for one
    """
    if certificate is not None:
        raise InputError(f"there is no certificate for {model}; solve without asking for one")


def output_path(path: Any, kind: str) -> Path:
    """A place where a certificate or a checkpoint can be written."""
    if not isinstance(path, str | os.PathLike) or not str(path) or "\0" in str(path) or str(path) == "-":
        raise InputError(f"{kind} must be the path of a file, not {quoted(path)}")
    target = Path(os.path.realpath(path))
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write the {kind} {path}: it is not a regular file")
        if not target.parent.is_dir():
            raise InputError(f"cannot write the {kind} {path}: there is no such folder")
    except OSError as error:
        raise InputError(f"cannot write the {kind} {path}: {error.strerror}") from None
    return target
