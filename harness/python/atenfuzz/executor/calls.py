"""Runs one case, and describes what it showed."""

import warnings
from typing import Any

import torch

from ..transforms import Eager, Unsupported
from .arguments import Arguments, Signature, flattened, overload_named
from .describing import Describer, describe_tensor
from .devices import Device
from .errors import describe_error
from .tensors import CPU, Json

#: As the `libtorch` target seeds the default generator.
SEED = 1


class Caller:
    def __init__(self, transform: Eager, accelerator: Device | None) -> None:
        self.transform = transform
        self.accelerator = accelerator
        self.device = accelerator.device if accelerator else CPU
        self.overloads: dict[str, tuple[Any, Any, Signature]] = {}
        self.warnings: list[str] = []
        warnings.simplefilter("always")
        warnings.showwarning = lambda message, *_, **__: self.warnings.append(str(message))
        torch.set_warn_always(True)  # so that an outcome does not depend on earlier calls

    def answer(self, request: Json) -> Json:
        if self.accelerator and "on_cpu" not in request:
            huge = sum(it["size"] for it in request["storages"] if isinstance(it, dict))
            if huge > 0:
                with self.accelerator.room_for(huge):
                    return Run(self, request).outcome()
        return Run(self, request).outcome()

    def look_up(self, op: str) -> tuple[Any, Any, Signature]:
        """The overload, what the transform has for it, and its signature."""
        if op not in self.overloads:
            if (overload := overload_named(op)) is None:
                raise Unsupported(f"this release has no {op}")
            self.overloads[op] = overload, self.transform.find(overload), Signature(overload)
        return self.overloads[op]


class Run:
    """One request. The transform applies to its last call, which is the one that is judged."""

    def __init__(self, caller: Caller, request: Json) -> None:
        self.caller = caller
        self.request = request
        self.transform = caller.transform
        self.accelerator = None if "on_cpu" in request else caller.accelerator
        self.arguments = Arguments(request, caller.device, not self.transform.mirrors_eager)
        self.describer = Describer("special" in request)

    def outcome(self) -> Json:
        case = self.request["case"]
        is_program = "calls" in case
        *earlier, last = case["calls"] if is_program else [case]
        try:
            _, function, signature = self.caller.look_up(last["op"])
            defined = self.define(
                case["inputs"] if is_program else case["args"],
                {} if is_program else signature.types,
            )
            for call in earlier:
                if failure := self.run_earlier(call):
                    return {**failure, "outcome": "unsupported"}
            values = (
                self.arguments.of_program(last["args"], signature.types) if is_program else defined
            )
            args, kwargs = signature.bind(values)
        except Unsupported as error:
            return describe_error(error)

        outcome: Json = {"before": self.snapshot(defined)} if is_program else {}
        leaves = (
            [it for it in flattened(list(defined.values())) if requires_grad(it)]
            if "backward" in self.request
            else []
        )
        self.reseed()
        self.caller.warnings = []
        try:
            result = self.transform.call(function, args, kwargs)
        except Exception as error:
            return {**outcome, **self.failure(error), "function": self.transform.function}
        outcome["function"] = self.transform.function
        if pending := self.pending_error():
            return outcome | pending
        outputs = [
            self.describer.describe(it, self.transform.has_values, self.transform.has_strides)
            for it in signature.outputs(args, kwargs, result)
        ]
        returned = []
        if is_program and not self.transform.mirrors_eager:
            self.arguments.results.append(signature.results(result))
            outcome["after"] = self.snapshot(defined)
            try:
                returned = [self.arguments.referred(it) for it in case.get("returns", [])]
            except Unsupported as error:
                return describe_error(error)
        # Reading the outputs launches kernels too, whose error must not fall on the next call.
        if pending := self.pending_error():
            return outcome | pending
        # The backward may add to the warnings.
        outcome.update(outcome="result", outputs=outputs, warnings=self.caller.warnings)
        if "backward" in self.request:
            outcome["backward"] = self.differentiate(leaves, returned or result)
        return outcome

    def define(self, stored: Json, types: dict[str, str]) -> Json:
        try:
            defined = self.arguments.define(stored, types)
        except RuntimeError as error:
            if "overflowed" in str(error) or "can require gradients" in str(error):
                raise Unsupported(f"its arguments cannot be built: {error}") from error
            if self.accelerator is None:
                raise
            if "out of memory" not in str(error):
                raise OSError(f"cannot build the arguments: {error}") from error
            raise Unsupported("the device has no room for the arguments") from error
        for value in flattened(list(defined.values())):
            if isinstance(value, torch.Tensor):
                self.describer.number_of(value.untyped_storage())
        return defined

    def run_earlier(self, call: Json) -> Json | None:
        """Gives its failure, if it has one."""
        overload, _, signature = self.caller.look_up(call["op"])
        args, kwargs = signature.bind(self.arguments.of_program(call["args"], signature.types))
        self.reseed()
        try:
            self.arguments.results.append(signature.results(overload(*args, **kwargs)))
        except Exception as error:
            return self.failure(error)
        return self.pending_error()

    def reseed(self) -> None:
        if "reseed" in self.request:
            # A call on the CPU may follow one that has left the device unusable.
            (torch.default_generator if "on_cpu" in self.request else torch).manual_seed(SEED)

    def failure(self, error: Exception) -> Json:
        return self.accelerator.describe_error(error) if self.accelerator else describe_error(error)

    def pending_error(self) -> Json | None:
        return self.accelerator.pending_error() if self.accelerator else None

    def snapshot(self, inputs: Json) -> list[list[Any]]:
        rows = [list(inputs.values()), *self.arguments.results]
        return [[self.describer.describe(it) for it in row] for row in rows]

    def differentiate(self, leaves: list[Any], returned: Any) -> Json:
        """The gradients of a weighted sum."""
        roots = [it for it in flattened(returned) if requires_grad(it)]
        roots = [root for root in roots if not isinstance(describe_tensor(root, False), str)]
        if not leaves or not roots:
            return {"outcome": "result", "outputs": []}
        try:
            weights = [weights_for(root) for root in roots]
            gradients = torch.autograd.grad(roots, leaves, weights, allow_unused=True)
        except Exception as error:
            return self.failure(error)
        if pending := self.pending_error():
            return pending
        outputs = [self.describer.describe(it, is_placed=False) for it in gradients]
        return self.pending_error() or {"outcome": "result", "outputs": outputs}


def requires_grad(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and bool(value.requires_grad)


def weights_for(output: torch.Tensor) -> torch.Tensor:
    """As `output_weight` in harness/case/observation.hpp."""
    weights = (1 + torch.arange(output.numel()) % 5) / 4
    return weights.view(output.shape).to(output.device, output.dtype)
