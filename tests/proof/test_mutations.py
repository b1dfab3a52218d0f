"""Real certificates, damaged. Most are sealed again, so the checksum cannot be what refuses them."""

import json
from dataclasses import replace
from itertools import pairwise

import pytest

from exact01.proof import format as f
from exact01.runtime.recording.encoding import block, indices, integers, numbers
from tests.oracle import fewest_errors
from tests.proof.tools import Field, sealed, verdict_on


def assert_refused(verdict, *reasons):
    assert not verdict and verdict.errors is None and verdict.lower_bound is None
    assert any(reason in verdict.reason for reason in reasons), verdict.reason


def test_the_stored_certificates_prove_the_optimum(certificate):
    dataset = certificate.dataset
    optimum = fewest_errors(
        dataset.features.floats.tolist(), dataset.is_positive.astype(int).tolist(), None, True
    )
    assert certificate.verdict.errors == certificate.verdict.lower_bound == optimum


def test_any_cut_is_a_truncation(certificate):
    for size in range(1, len(certificate.data)):
        assert_refused(verdict_on(certificate.data[:size], certificate.dataset), "truncated")


def test_any_changed_byte_is_noticed(certificate):
    for place in range(len(certificate.data)):
        data = bytearray(certificate.data)
        data[place] ^= 1 << place % 8
        reasons = ["altered"] if place >= f.ENVELOPE.size - 32 else ["not an", "format", "trunc", "oversized"]
        assert_refused(verdict_on(bytes(data), certificate.dataset), *reasons)


def test_extra_bytes(certificate):
    assert_refused(verdict_on(certificate.data + b"\0", certificate.dataset), "oversized")
    assert_refused(
        verdict_on(sealed(certificate.data[f.ENVELOPE.size :] + b"\0"), certificate.dataset), "oversized"
    )


@pytest.mark.parametrize("header", [b"[]", b"{", b"\xff", b"[" * 100_000, b"1" * 100_000], ids=range(5))
def test_a_header_that_is_no_object(certificate, header):
    assert_refused(verdict_on(sealed(block(header)), certificate.dataset), "header is not")


def raised_bound(certificate):
    """The changes that claim one more, in the statement and in the fact that concludes the argument."""
    stated = certificate.find("check", "number")[2]
    fields = certificate.fields
    concluded = next(
        fields[place + 1]
        for place in reversed(range(len(fields)))
        if fields[place][:2] == ("check_argument", "subset")
        and len(fields[place].value)
        == max(len(f.value) for f in certificate.find("check_argument", "subset"))
    )
    return [(field, numbers(field.value + 1)) for field in (stated, concluded)]


def test_raising_the_bound(certificate):
    stated, concluded = raised_bound(certificate)
    assert_refused(certificate.verdict_with(stated), "above the one that is proved")
    assert_refused(certificate.verdict_with(stated, concluded), "falls short")


def test_lowering_the_errors_or_changing_the_classifier(certificate):
    errors, classifier = certificate.find("check", "number")[1], certificate.find("check", "integers")[1]
    assert_refused(certificate.verdict_with((errors, numbers(errors.value - 1))), "classifier")
    assert_refused(
        certificate.verdict_with((classifier, integers((0 * classifier.value).tolist()))), "classifier"
    )


def test_changing_the_unit_of_weight(certificate):
    unit = certificate.find("check", "integers")[0]
    for ratio in ([2, 1], [1, 0]):
        assert_refused(certificate.verdict_with((unit, integers(ratio))), "unit of weight")


def test_merging_points_that_differ(certificate):
    (groups,) = certificate.find("read_presolve", "indices")
    assert_refused(
        certificate.verdict_with((groups, indices(groups.value // 2))), "merges points that differ"
    )
    assert_refused(certificate.verdict_with((groups, indices(groups.value[1:]))), "every row")


def test_changing_a_multiplier(by_conflicts):
    for field in by_conflicts.find("_conflict", "integers"):
        for place in range(len(field.value)):
            multipliers = field.value.tolist()
            multipliers[place] += 1
            assert_refused(by_conflicts.verdict_with((field, integers(multipliers))), "do not sum")


def test_dropping_a_case_of_a_conflict_tree(by_conflicts):
    splits = [
        Field("", "", step.start, row.end, None)
        for step, row in pairwise(by_conflicts.fields)
        if (step.reader, step.value, row.reader) == ("check_conflicts", f.SPLIT, "_free_row")
    ]
    assert splits
    for split in splits:
        assert not by_conflicts.verdict_with((split, b""))


def test_making_a_basis_singular(by_boxes):
    for field in by_boxes.find("_in_basis", "integers"):
        assert_refused(by_boxes.verdict_with((field, integers([0] * len(field.value)))), "singular")


def branches(steps):
    """Where the steps of each opened cell begin and end."""
    at, opened = 0, []
    while at < len(steps):
        if steps[at] <= f.MAX_CUTS:
            opened.append(at)
            at += 2
        else:
            at += 4 if steps[at] == f.CITE else 1
            if opened:
                yield opened.pop(), at


def test_dropping_a_branch_of_a_box_tree(by_boxes):
    dropped = 0
    for field in by_boxes.find("<lambda>", "block"):
        for start, end in branches(field.value):
            # The solver may open a box that later turns out to be closed. One that cites a lemma is not.
            if f.CITE in field.value[start + 2 : start + 3]:
                verdict = by_boxes.verdict_with((field, block(field.value[:start] + field.value[end:])))
                assert_refused(verdict, "uncovered")
                dropped += 1
    assert dropped


def test_changing_a_label(certificate):
    dataset = certificate.dataset
    old_header = Field("", "", f.ENVELOPE.size, certificate.fields[0].start, None)
    errors = certificate.find("check", "number")[1]
    improvable = 0
    for row in range(len(dataset.is_positive)):
        labels = dataset.is_positive.copy()
        labels[row] ^= True
        other = replace(dataset, codes=labels.astype(int))
        assert_refused(verdict_on(certificate.data, other), "other data")
        # With the new hash and the new count, the classifier itself refutes the old bound.
        header = block(json.dumps({"data_hash": other.digest}).encode())
        verdict = verdict_on(
            certificate.changed((old_header, header), (errors, numbers(errors.value - 1))), other
        )
        assert not verdict
        improvable += "classifier" not in verdict.reason
    assert improvable == errors.value
