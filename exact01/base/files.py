"""Output files that appear whole or not at all."""

import os
import secrets
from pathlib import Path

from exact01.base.errors import InputError
from exact01.base.text import printable


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a destination before the work that would fill it."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"cannot write {printable(path)}: it is not a regular file")
    if not os.path.isdir(target.parent):
        raise InputError(f"cannot write {printable(path)}: its folder does not exist")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {printable(path)}: its folder is read-only")


def write_atomically(path: str | os.PathLike[str], content: bytes, durable: bool = False) -> None:
    """With `durable`, a power cut too leaves either the old content or the new."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".exact01-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {printable(path)}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)
