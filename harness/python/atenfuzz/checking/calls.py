"""Makes the calls that the engine asks for, in a process that may die of them.

A request's `mode` is empty, or one of these:

    probe                  the reference's reply names the functions that it has called
    rounding               its outputs say if all steps are exact, any gives NaN, any loses a write
    other-indices NAME...  those functions take another of the choices that are open to them
    unfilled               fresh memory is not filled with NaN
    filled-gaps            the storage between an input's elements is filled with it
    fake                   the call is on fake tensors
    LAYOUT                 that of `grad_output`, in a backward
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch

from ..executor.calls import SEED, requires_grad
from ..executor.describing import Describer
from ..executor.errors import describe_error
from ..executor.tensors import CPU, Json
from .gradients import grad_output
from .inputs import Input, bytes_of_storage
from .results import leaves_of
from .subject import Subject
from .tracing import OtherIndices, Tracer

MAX_READ_BYTES = 1 << 26
LACKS_FAKE = ("no fake impl", "Meta backend", "'Meta' backend", "meta tensor", "Meta tensor")


@contextlib.contextmanager
def fresh_memory_filled(is_wanted: bool) -> Iterator[None]:
    """Fills new tensors with NaN or the greatest integer. The public switch imports Inductor."""
    before = torch.are_deterministic_algorithms_enabled()
    torch._C._set_deterministic_algorithms(is_wanted, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(before, warn_only=True)


class Call:
    def __init__(self, subject: Subject, request: Json, is_reference: bool, on_cpu: bool) -> None:
        self.subject = subject
        self.is_reference = is_reference
        self.function = (is_reference and subject.reference) or subject.function
        self.device = CPU if on_cpu else torch.device(subject.device())
        specs = request["case"]["args"].values()
        self.inputs = [
            Input(
                spec, bytes.fromhex(storage), CPU if on_cpu else torch.device(on), not is_reference
            )
            for spec, storage, on in zip(specs, request["storages"], subject.devices, strict=True)
        ]
        self.stands_in = is_reference and subject.reference is None
        for given in self.inputs if self.stands_in else []:
            given.make_contiguous()
        self.results: list[Any] = []

    def tensors(self) -> list[Any]:
        return [it.tensor for it in self.inputs]

    def failure(self, error: Exception) -> Json:
        described = {"outcome": "rejection", "error": type(error).__name__, "message": str(error)}
        is_short_of_memory = isinstance(error, MemoryError) or "Allocator" in str(error)
        # If the reference had enough CPU memory, it is a fault of the function to run out of it.
        may_lack_memory = self.is_reference or not self.subject.reference
        if (
            isinstance(error, NotImplementedError)
            or (is_short_of_memory and may_lack_memory)
            or "out of memory" in str(error)
        ):
            return {**described, "outcome": "unsupported"}
        # With a reference, the kind of error does not matter: only whether the input is valid.
        if self.subject.reference or self.is_reference:
            return described
        if "INTERNAL ASSERT" in str(error):
            return {**described, "outcome": "assert", "site": str(error).partition(",")[0]}
        return describe_error(error)

    def synchronize(self) -> None:
        if self.device != CPU:
            getattr(torch, self.device.type).synchronize()

    def is_assumed(self, args: tuple[Any, ...], kwargs: Json) -> bool:
        with contextlib.suppress(Exception):
            return not self.subject.assume or bool(self.subject.assume(*args, **kwargs))
        return False

    def forward(self, mode: str) -> Json:
        args, kwargs = self.subject.arguments(self.tensors())
        # Sizes are learnt from the reference alone, unless the function stands in for it.
        if (self.stands_in or not self.is_reference) and not self.is_assumed(args, kwargs):
            return {"outcome": "unsupported", "message": "`assume` does not hold for it"}
        tracer = Tracer(mode == "rounding") if mode in ("probe", "rounding") else None
        watcher = OtherIndices(mode.split()[1:]) if mode.startswith("other-indices") else tracer
        torch.default_generator.manual_seed(SEED)
        random_state = torch.default_generator.get_state() if tracer else None
        if self.device != CPU:
            torch.manual_seed(SEED)
        try:
            with fresh_memory_filled(mode != "unfilled"), watcher or contextlib.nullcontext():
                self.results = leaves_of(self.function(*args, **kwargs))
            self.synchronize()
        except Exception as error:
            return self.failure(error)
        if self.is_reference and any(it.was_resized() for it in self.inputs):
            return self.failure(ValueError("it resizes an argument that has elements"))
        if tracer and mode == "rounding":
            return {
                "outcome": "result",
                "outputs": [tracer.is_exact, tracer.has_nan, tracer.has_race],
            }
        outcome = self.describe()
        if tracer:
            is_random = not torch.equal(random_state, torch.default_generator.get_state())
            outcome["function"] = " ".join([*tracer.names, *["random"] * is_random])
        return outcome

    def describe(self) -> Json:
        describer = Describer(False, MAX_READ_BYTES)
        for tensor in self.tensors():
            describer.number_of(tensor.untyped_storage())
        # A reference that writes the values which were there already has still written.
        has_changed = Input.was_written if self.is_reference else Input.has_changed
        after = [describer.describe(it.tensor) if has_changed(it) else None for it in self.inputs]
        outputs = [describer.describe(it) for it in self.results]
        outcome = {"outcome": "result", "outputs": outputs, "after": [after]}
        for name, given, written in zip(self.subject.names, self.inputs, after, strict=True):
            if (written or given.block) and not self.is_reference and given.has_stray_write():
                outcome["stray"] = name
        return outcome

    def backward(self, layout: str) -> Json:
        leaves = [it for it in self.tensors() if it.requires_grad and it.is_leaf]
        roots = list(filter(requires_grad, self.results))
        if not leaves or not roots:
            return {"backward": {"outcome": "result", "outputs": []}}
        incoming = [grad_output(it, layout) for it in roots]
        if self.stands_in:
            incoming = [it.contiguous() for it in incoming]
        before = list(map(bytes_of_storage, incoming))
        try:
            with fresh_memory_filled(True):
                gradients = torch.autograd.grad(roots, leaves, incoming, allow_unused=True)
            self.synchronize()
        except Exception as error:
            # The example has asked for gradients, so a missing backward is a fault.
            lack = {"outcome": "rejection"} if isinstance(error, NotImplementedError) else {}
            return {"backward": self.failure(error) | lack}
        describer = Describer(False, MAX_READ_BYTES)
        dense = [it.to_dense() if it is not None else it for it in gradients]
        outputs = [describer.describe(it, is_placed=False) for it in dense]
        outcome: Json = {"backward": {"outcome": "result", "outputs": outputs}}
        if list(map(bytes_of_storage, incoming)) != before:
            outcome["changed"] = "grad_output"
        return outcome

    def fake(self) -> Json:
        mode = torch._subclasses.FakeTensorMode(allow_non_fake_inputs=True)
        args, kwargs = self.subject.arguments([mode.from_tensor(it) for it in self.tensors()])
        try:
            with mode:
                results = leaves_of(self.function(*args, **kwargs))
        except Exception as error:
            is_lacking = any(words in str(error) for words in LACKS_FAKE)
            is_lacking |= describe_error(error)["outcome"] == "unsupported"
            return self.failure(error) | {"outcome": "unsupported" if is_lacking else "rejection"}
        outputs = [Describer(False, 1 << 62).describe(it, has_values=False) for it in results]
        return {"outcome": "result", "outputs": outputs}

    def take_inputs_of(self, earlier: "Call") -> None:
        """Puts its values into the very tensors of a call with the same shapes, if no result is in
        them. A cache that goes by a tensor's address then shows."""
        storages = {it.untyped_storage().data_ptr() for it in earlier.tensors()}
        results = filter(torch.is_tensor, earlier.results)
        if any(it.untyped_storage().data_ptr() in storages for it in results):
            return
        for i, (own, other) in enumerate(zip(self.inputs, earlier.inputs, strict=True)):
            if own.spec == other.spec and not own.tensor.requires_grad:
                other.tensor.copy_(own.tensor)
                other.remember()
                self.inputs[i] = other


class Caller:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        #: On a GPU, an index that is out of range would make the process unusable.
        self.probes_on_cpu: bool | None = None if subject.reference else False

    def probe(self, request: Json) -> Json:
        if self.probes_on_cpu is None:
            outcome = Call(self.subject, request, True, on_cpu=True).forward("")
            self.probes_on_cpu = "device" not in outcome.get("message", "")
            return self.first_probe(request)
        return Call(self.subject, request, True, self.probes_on_cpu).forward("probe")

    def first_probe(self, request: Json) -> Json:
        """It also tells if the reference gives other values each time, or has no backward."""
        call = Call(self.subject, request, True, bool(self.probes_on_cpu))
        outcome = call.forward("probe")
        if outcome["outcome"] != "result":
            return outcome
        if self.probe(request).get("outputs") != outcome["outputs"]:
            outcome["function"] += " random"
        backward: Json = call.backward("")["backward"]
        if backward["outcome"] != "result":
            return backward | {"message": f"in its backward: {backward['message']}"}
        return outcome

    def answer(self, request: Json) -> Json:
        # The caller may have turned gradients off, and a fork inherits that.
        with torch.inference_mode(False), torch.enable_grad():
            return self.call(request)

    def call(self, request: Json) -> Json:
        mode, has_backward = request["mode"], "backward" in request
        if mode == "probe":
            return self.probe(request)
        first = Call(self.subject, request, request["reference"], on_cpu=False)
        if mode == "fake":
            return first.fake()
        for given in first.inputs if mode == "filled-gaps" else []:
            given.fill_gaps()
        outcome = first.forward(mode)
        if outcome["outcome"] != "result":
            return outcome
        if "reruns" in request:
            outcome |= self.rerun(first, request["reruns"], may_reuse=not has_backward)
        return outcome | first.backward(mode) if has_backward else outcome

    def rerun(self, first: Call, requests: list[Json], may_reuse: bool) -> Json:
        def results() -> list[Any]:
            return [Describer(False, MAX_READ_BYTES).describe(it) for it in first.results]

        before = results()
        calls = [Call(self.subject, it, is_reference=False, on_cpu=False) for it in requests]
        if may_reuse:
            calls[0].take_inputs_of(first)
        outcome: Json = {"reruns": []}
        for call in calls:
            outcome["reruns"].append(call.forward(""))
            if results() != before:
                outcome["changed"] = "the result of an earlier one"
        return outcome
