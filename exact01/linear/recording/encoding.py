"""The values of the certificate format as bytes."""

from collections.abc import Sequence

import numpy as np

from exact01.base.arrays import Ints


def numbers(*values: int) -> bytes:
    """
    >>> numbers(5, 300).hex(" ")
    '05 ac 02'
    """
    data = bytearray()
    for value in values:
        while value > 127:
            data.append(value & 127 | 128)
            value >>= 7
        data.append(value)
    return bytes(data)


def block(data: bytes) -> bytes:
    return numbers(len(data)) + data


def integers(values: Sequence[int]) -> bytes:
    width = max(map(int.bit_length, values), default=0) // 8 + 1
    cells = [value.to_bytes(width, "little", signed=True) for value in values]
    return numbers(len(values), width) + b"".join(cells)


def indices(values: Ints | Sequence[int]) -> bytes:
    array = np.asarray(values)
    largest = array.max(initial=0)
    width = 1 if largest < 2**8 else 2 if largest < 2**16 else 4
    return numbers(len(array), width) + array.astype(f"<u{width}").tobytes()
