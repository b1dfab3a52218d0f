"""Names for the array types used in annotations."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Array = NDArray[Any]
# Python integers of any size, in an array of dtype object.
BigInts = NDArray[Any]

# For kernels. Given another type of integer, numba would compile a helper again.
int64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
