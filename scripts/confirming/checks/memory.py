"""Checks of damage that does not kill, and of results that come from unwritten memory."""

from confirming import guards
from confirming.call import Call, is_written, returning, tensors_in
from confirming.checks.backward import gradients
from confirming.findings import Finding, NotShown
from confirming.guards import Guards
from confirming.tensors import fits_storage
from confirming.values import fingerprint


def out_of_bounds_write(finding: Finding) -> None:
    call = Call(finding.case).run()
    if not guards.damaged():
        raise NotShown(f"the call {call}, and the bytes around every tensor are intact")


def shape_exceeds_storage(finding: Finding) -> None:
    call = Call(finding.case).run()
    results = gradients(call) if finding.oracle == "backward" else []
    if all(map(fits_storage, tensors_in([*call.arguments.values(), call.outputs, results]))):
        raise NotShown(f"the call {call}, and every tensor fits its storage")


def writes_read_only(finding: Finding) -> None:
    call = Call(finding.case)
    name = finding.actual["damaged"]
    if any(argument.name == name and is_written(argument) for argument in call.schema.arguments):
        raise NotShown(f"the schema says that {name} is written")
    watched = tensors_in(call.arguments[name])
    before = list(map(fingerprint, watched))
    call.run()
    if list(map(fingerprint, watched)) == before:
        raise NotShown(f"the call {call}, and {name} is unchanged")


def uninitialised(finding: Finding) -> None:
    def output_with(fill: int) -> str:
        Guards(fill=fill).arm()
        return fingerprint(returning(finding.case).outputs[finding.expected["output"]])

    first = output_with(finding.actual["fill"])
    if output_with(finding.expected["fill"]) == first:
        raise NotShown("the output is the same whatever fresh memory holds")
    if output_with(finding.actual["fill"]) != first:
        raise NotShown("the output changes between two equal calls")
