import numpy as np
import pytest

from exact01 import InputError
from exact01.data.arrays import dataset_from_arrays
from tests.tables import Frame


def test_feature_names_come_from_the_caller_the_frame_or_the_position():
    frame = Frame(age=[1], size=[2])
    assert dataset_from_arrays([[1, 2]], [0]).feature_names == ("x1", "x2")
    assert dataset_from_arrays(frame, [0]).feature_names == ("age", "size")
    assert dataset_from_arrays(frame, [0], feature_names=["a", "a"]).feature_names == ("a[1]", "a[2]")


@pytest.mark.parametrize("y", [[[0], [1]], np.array([[0], [1]]), range(2), iter([0, 1])])
def test_labels_may_be_a_column_or_any_iterable(y):
    assert dataset_from_arrays([5, 6], y).is_positive.tolist() == [False, True]


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([], [], {}, "no rows"),
        (np.empty((0, 2)), [], {}, "no rows"),
        ([1, 2], [0], {}, "X has 2 rows, but y has 1"),
        ([1, 2], "01", {}, "y must be a list"),
        ([1, 2], np.eye(2), {}, "shape"),
        ([1, 2], [[0, 1], [1, 0]], {}, "y, row 0"),
        ([1, 2], [0, 1], {"sample_weight": [1]}, "sample_weight has 1"),
        ([1, 2], [0, 1], {"feature_names": ["a", "b"]}, "feature_names has 2"),
        ([1, 2], [0, 1], {"feature_names": "a"}, "list of names"),
    ],
)
def test_mismatched_shapes_are_refused(X, y, options, message):
    with pytest.raises(InputError, match=message):
        dataset_from_arrays(X, y, **options)
