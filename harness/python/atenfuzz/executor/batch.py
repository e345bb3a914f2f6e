"""Compiles many programs as one graph, and splits it where that fails."""

import itertools
import json
import sys
import traceback
from dataclasses import dataclass, field
from typing import Any

import torch

from ..transforms import Compiler, Function, Stage, Unsupported
from .calls import requires_grad, weights_for
from .describing import Describer
from .errors import describe_compiler_error
from .lines import Lines
from .owners import owner_among
from .program import Program, joint_function
from .tensors import Json

#: How many programs that were compiled alone are cached. Minimizing runs one on many values.
MOST_KEPT = 32
#: The program of the warm-up.
TENSOR = {"dtype": "float32", "shape": [3, 20]}
CALLS = [
    {"op": "aten::sin", "args": {"self": {"input": "x"}}},
    {"op": "aten::sum.dim_IntList", "args": {"self": {"result": 0}, "dim": [1]}},
]


@dataclass(eq=False)
class Member:
    """A program, with a request for each set of inputs that it is called on, in order."""

    program: Program
    requests: list[Json]
    outcomes: list[Json] = field(default_factory=list)

    def is_differentiated(self) -> bool:
        return "backward" in self.requests[0]

    def ops(self) -> set[str]:
        case = self.requests[0]["case"]
        return {call["op"] for call in case.get("calls", [case])}


def suspect_of(error: BaseException) -> str | None:
    """The name of the program that the compiler was working on. It is only a hint."""
    cause: BaseException | None = error
    while cause is not None:
        frames = [frame for frame, _ in traceback.walk_tb(cause.__traceback__)]
        if name := owner_among(frames[::-1]):
            return name
        cause = cause.__cause__ or cause.__context__
    return None


class BatchCaller:
    def __init__(self, compiler: Compiler, device: torch.device, lines: Lines) -> None:
        self.compiler = compiler
        self.device = device
        self.lines = lines
        self.kept: dict[str, Function] = {}
        #: The overloads of which a call alone has failed.
        self.failed_ops: set[str] = set()

    def warm_up(self) -> None:
        """Does before any fork what a first program would, and exits if even that fails."""
        for tensor in (TENSOR, {**TENSOR, "requires_grad": True}):
            case = {"inputs": {"x": tensor}, "calls": CALLS}
            request = {"programs": [{"case": case, "storages": ["00" * 240]}]}
            (outcome,) = self.answer(request)["outcomes"]
            if outcome["outcome"] != "result":
                sys.exit(
                    f"atenfuzz: the target fails on the simplest program: {outcome['message']}"
                )
        self.kept.clear()

    def answer(self, request: Json) -> Json:
        stage = self.compiler.stages[request.get("stage", -1)]
        replies: list[Json] = []
        members = {}
        for position, first in enumerate(request["programs"]):
            replies.append({})
            try:
                program = Program(first, self.device, position)
                members[position] = Member(program, [first, *first.get("reruns", [])])
            except Unsupported as error:
                replies[position] = {"outcome": "unsupported", "message": str(error)}
        # A graph that needs a gradient takes another way through the compiler.
        for is_differentiated in (False, True):
            alike = [it for it in members.values() if it.is_differentiated() == is_differentiated]
            self.run(self.without_likely_failures(alike, stage), stage)
        for position, member in members.items():
            first, *reruns = member.outcomes
            lines = self.lines.take(member.program.name)
            replies[position] = {**first, "reruns": reruns, "lines": lines}
        return {"outcomes": replies, "lines": self.lines.take_rest()}

    def without_likely_failures(self, members: list[Member], stage: Stage) -> list[Member]:
        """Runs each likely failure alone, and gives the other members.

        To try one at a cheap stage costs far less than to split a graph.
        """
        position = self.compiler.stages.index(stage)
        if len(members) == 1 or position == 0:
            return members
        cheap = self.compiler.stages[position - 1]
        failing = [
            it for it in members if it.ops() & self.failed_ops and self.failing_at(cheap, [it])
        ]
        for member in failing:
            self.run([member], stage)
        return [it for it in members if it not in failing]

    def run(self, members: list[Member], stage: Stage) -> None:
        while members:
            try:
                self.run_together(members, stage)
                return
            except Exception as error:
                if len(members) == 1:
                    members[0].outcomes.append(self.describe_failure(error))
                    self.failed_ops |= ops if len(ops := members[0].ops()) == 1 else set()
                    return
                suspect = suspect_of(error)
            culprits = [it for it in members if it.program.name == suspect]
            culprits = culprits or self.failing_before(stage, members)
            for part in [[it] for it in culprits] or [members[: len(members) // 2]]:
                self.run(part, stage)
                members = [it for it in members if it not in part]

    def failing_before(self, stage: Stage, members: list[Member]) -> list[Member]:
        """Halving is far cheaper at a stage that builds no kernel."""
        stages = self.compiler.stages
        earlier = stages[: stages.index(stage)]
        for cheap in dict.fromkeys([*earlier[:1], *earlier[-1:]]):
            if culprits := self.failing_at(cheap, members):
                return culprits
        return []

    def failing_at(self, stage: Stage, members: list[Member]) -> list[Member]:
        try:
            self.run_together(members, stage)
        except Exception:
            if (half := len(members) // 2) == 0:
                return members
            return self.failing_at(stage, members[:half]) + self.failing_at(stage, members[half:])
        return []

    def describe_failure(self, error: Exception) -> Json:
        if self.compiler.falls_back(error):
            return {"outcome": "unsupported", "message": str(error)[:200], "site": "fallback"}
        if isinstance(error, Unsupported) or self.compiler.lacks(error):
            return {"outcome": "unsupported", "message": str(error)[:200]}
        return describe_compiler_error(error)

    def run_together(self, members: list[Member], stage: Stage) -> None:
        compiled = None
        for member in members:
            member.outcomes.clear()
        for turn in range(max(len(member.requests) for member in members)):
            inputs = [
                it.program.inputs(it.requests[min(turn, len(it.requests) - 1)], True)
                for it in members
            ]
            flat = list(itertools.chain(*inputs))
            compiled = compiled or self.compiled(members, stage)
            outcomes = self.observe(inputs, compiled(*flat), members[0].is_differentiated())
            for member, outcome in zip(members, outcomes, strict=True):
                if turn < len(member.requests):
                    member.outcomes.append(outcome)

    def compiled(self, members: list[Member], stage: Stage) -> Function:
        # What a program with symbolic sizes does may depend on its earlier calls.
        may_keep = len(members) == 1 and not self.compiler.is_dynamic
        key = json.dumps([members[0].requests[0]["case"], stage.name]) if may_keep else ""
        if key in self.kept:
            return self.kept[key]
        examples = [it.program.inputs(it.requests[0], True) for it in members]
        function = joint_function([it.program for it in members])
        made = self.compiler.compile(
            function, list(itertools.chain(*examples)), stage, len(members) > 1
        )
        if len(self.kept) == MOST_KEPT:
            self.kept.clear()
        if may_keep:
            self.kept[key] = made
        return made

    def observe(
        self, inputs: list[list[Any]], results: list[list[Any]], is_differentiated: bool
    ) -> list[Json]:
        outcomes: list[Json] = []
        for given, returned in zip(inputs, results, strict=True):
            describer = Describer(reads_special=False)
            is_placed = self.compiler.has_strides
            outcome: Json = {"outcome": "result"}
            if self.compiler.writes_inputs:
                outcome["after"] = [[describer.describe(it, is_placed=is_placed) for it in given]]
            outcome["outputs"] = [describer.describe(it, is_placed=is_placed) for it in returned]
            outcomes.append(outcome)
        if is_differentiated:
            for outcome, gradients in zip(outcomes, gradients_of(inputs, results), strict=True):
                described = [Describer(False).describe(it, is_placed=False) for it in gradients]
                outcome["backward"] = {"outcome": "result", "outputs": described}
        return outcomes


def gradients_of(inputs: list[list[Any]], results: list[list[Any]]) -> list[list[Any]]:
    """For each program, a gradient for each of its inputs that requires one."""
    # An input that was written to may have come to require a gradient.
    leaves = [[it for it in own if it.requires_grad and it.is_leaf] for own in inputs]
    roots = list(filter(requires_grad, itertools.chain(*results)))
    if not roots:
        return [[None] * len(own) for own in leaves]
    weights = [weights_for(root) for root in roots]
    found = iter(
        torch.autograd.grad(roots, list(itertools.chain(*leaves)), weights, allow_unused=True)
    )
    return [[next(found) for _ in own] for own in leaves]
