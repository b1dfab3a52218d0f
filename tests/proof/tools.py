"""Taking certificates apart and putting them together again."""

import hashlib
import io
import sys
from typing import NamedTuple

from exact01.data.arrays import dataset_from_arrays
from exact01.proof.check import Verdict, check
from exact01.proof.format import ENVELOPE, MAGIC, VERSION, Reader, Rejected


def sealed(body):
    """With a fresh checksum, so that only the logic can refuse it."""
    return ENVELOPE.pack(MAGIC, VERSION, len(body), hashlib.sha256(body).digest()) + body


def verdict_on(data, dataset):
    try:
        return check(Reader(io.BytesIO(data)), dataset)
    except Rejected as rejection:
        return Verdict(False, reason=str(rejection))


def dataset_of(case):
    return dataset_from_arrays(case.X, case.y, sample_weight=case.weights)


class Field(NamedTuple):
    reader: str  # the checker's function that asked for it
    kind: str
    start: int
    end: int
    value: object


class Dissected:
    """A valid certificate, and where each of its values lies."""

    def __init__(self, data, dataset):
        self.data, self.dataset, self.fields = data, dataset, []
        self._file = io.BytesIO(data)
        self._reader = Reader(self._file)
        self.header = self._reader.header
        self.verdict = check(self, dataset)

    def __getattr__(self, kind):
        if kind == "left":
            return self._reader.left

        def read(*arguments):
            start = self._file.tell()
            value = getattr(self._reader, kind)(*arguments)
            self.fields.append(Field(sys._getframe(1).f_code.co_name, kind, start, self._file.tell(), value))
            return value

        return read

    def find(self, reader, kind):
        found = [field for field in self.fields if (field.reader, field.kind) == (reader, kind)]
        assert found
        return found

    def changed(self, *changes):
        """The certificate with each (field, bytes) put in, sealed again."""
        data = self.data
        for field, new in sorted(changes, key=lambda change: -change[0].start):
            data = data[: field.start] + new + data[field.end :]
        return sealed(data[ENVELOPE.size :])

    def verdict_with(self, *changes):
        return verdict_on(self.changed(*changes), self.dataset)
