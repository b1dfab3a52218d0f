"""A nameless file that takes the bulk of a proof as it is found, so that memory does not grow with it."""

import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

from exact01.base.errors import InputError


class Extent(NamedTuple):
    start: int
    size: int


class Spool:
    """Shared by all threads. It lies beside the certificate, as the usual temporary folder may be memory."""

    def __init__(self, folder: Path | None = None) -> None:
        try:
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        except OSError as error:
            raise InputError(f"cannot write a certificate in {folder}: {error.strerror}") from None
        self._size = 0
        self._lock = threading.Lock()

    def add(self, data: bytes) -> Extent:
        with self._lock:
            self._file.seek(self._size)
            self._size += self._file.write(data)
            return Extent(self._size - len(data), len(data))

    def read(self, extent: Extent) -> bytes:
        with self._lock:
            self._file.seek(extent.start)
            return self._file.read(extent.size)

    def close(self) -> None:
        self._file.close()
