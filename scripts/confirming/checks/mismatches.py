"""Checks that a call disagrees with related calls, or with the reference, as its finding says."""

import os
import tempfile
import warnings

from confirming import values
from confirming.call import Call, returning
from confirming.checks.failures import require_recorded_error
from confirming.findings import Finding, NotShown
from confirming.values import Array

OTHER = "the other call"
STDERR = 2


def outputs_of(*calls: Call) -> list[Array | None]:
    return [values.of_output(output) for call in calls for output in call.outputs]


def require_difference(symptom: str, ours: list[Array | None], theirs: list[Array | None]) -> None:
    found = values.differences(ours, theirs)
    if symptom not in found:
        instead = f"differ only in {', '.join(sorted(found))}" if found else "agree"
        raise NotShown(f"the outputs {instead}")


def with_twin(finding: Finding) -> None:
    """`expected.calls` should, between them, do what the case does."""
    twins = finding.expected.get("calls", [])
    if finding.symptom == "accepts-invalid":
        returning(finding.case)
        if all(Call(twin).run().error is None for twin in twins):
            raise NotShown(f"{OTHER} returns too")
    elif finding.symptom == "rejects-valid":
        require_recorded_error(finding, Call(finding.case).run().error)
        for twin in twins:
            returning(twin, OTHER)
    else:
        ours = outputs_of(returning(finding.case))
        theirs = outputs_of(*(returning(twin, OTHER) for twin in twins))
        require_difference(finding.symptom, ours, theirs)


def with_other_batch(finding: Finding) -> None:
    if finding.symptom != "shape":
        with_twin(finding)
        return
    of_none = list(returning(finding.case).outputs[0].shape)
    of_one = list(returning(finding.expected["calls"][0], OTHER).outputs[0].shape)
    if of_one[:1] != [1] or of_none == [0, *of_one[1:]]:
        raise NotShown(f"an empty batch gives shape {of_none}, and a batch of one {of_one}")


def require_wrong_element(finding: Finding, ours: list[Array | None]) -> None:
    """By the reference's own bound, which may be tighter than the usual tolerance."""
    output, element = finding.expected["output"], finding.expected["element"]
    got, wanted = ours[output], values.of_stored(finding.expected["outputs"][output])
    if got is None or wanted is None or element >= len(wanted.elements):
        return
    value, right = got.elements[element], wanted.elements[element]
    is_within_bound = 0 < abs(value - right) <= float(finding.expected["bound"])
    if repr(value) == repr(right) or is_within_bound:
        raise NotShown(f"element {element} of output {output} is {value}, as expected")


def with_reference(finding: Finding) -> None:
    """The reference is not run again: the call must give `actual`, and not `expected`."""
    if finding.symptom == "rejects-valid":
        require_recorded_error(finding, Call(finding.case).run().error)
        return
    ours = outputs_of(returning(finding.case))
    if found := values.differences(ours, list(map(values.of_stored, finding.actual["outputs"]))):
        raise NotShown(f"the outputs differ from the recorded ones in {', '.join(sorted(found))}")
    if "element" in finding.expected:
        require_wrong_element(finding, ours)
    elif finding.symptom in ("count", "dtype", "shape"):
        expected = list(map(values.of_stored, finding.expected["outputs"]))
        require_difference(finding.symptom, ours, expected)


def resize_warning(finding: Finding) -> None:
    call = Call(finding.case)
    given = destination_shapes(call)
    # Some releases print the warnings of `torch.ops`, and others hand them to Python.
    with tempfile.TemporaryFile() as printed:
        os.dup2(printed.fileno(), STDERR)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            call.run()
        printed.seek(0)
        messages = [printed.read().decode(), *(str(warning.message) for warning in caught)]
    if call.error is not None or not any("was resized" in message for message in messages):
        raise NotShown(f"the call {call}, with no warning that it resized a tensor")
    if destination_shapes(call) != given:
        raise NotShown("the warning is right: a destination has another shape afterwards")


def destination_shapes(call: Call) -> list[list[int]]:
    return [list(tensor.shape) for tensor in call.destinations]
