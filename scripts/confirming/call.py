"""Makes a case's call through `torch.ops`."""

from collections.abc import Iterator
from typing import Any

import torch

from confirming import tensors
from confirming.findings import Json, NotShown
from confirming.isolation import running_operator

#: What the default generator is seeded with when findings are recorded.
SEED = 1


def find_overload(op: str) -> Any:
    namespace, _, rest = op.partition("::")
    name, _, overload = rest.partition(".")
    try:
        return getattr(getattr(getattr(torch.ops, namespace), name), overload or "default")
    except (AttributeError, RuntimeError) as error:
        raise NotShown("torch.ops has no such overload") from error


def convert(stored: Any, kind: Any, built: Json) -> Any:
    """A stored value as the Python object that its type in the schema asks for."""
    if stored is None:
        return None
    if isinstance(kind, torch.OptionalType):
        return convert(stored, kind.getElementType(), built)
    if isinstance(kind, torch.ListType) and isinstance(stored, list):
        return [convert(item, kind.getElementType(), built) for item in stored]
    if isinstance(stored, dict):
        return tensors.build(stored, built[stored["alias"]] if "alias" in stored else None)
    match str(kind):
        case "ScalarType" | "Layout" | "MemoryFormat":
            return getattr(torch, stored)
        case "Device":
            return torch.device(stored)
        case "Generator":
            return torch.Generator().manual_seed(stored)
        case "str":
            return stored
        case "int" | "SymInt" if not isinstance(stored, int):
            raise NotShown(f"the case gives {stored!r} where the schema wants an integer")
    return tensors.number(stored)


def build_arguments(schema: Any, stored: Json) -> Json:
    """Every argument by name, in the schema's order."""
    kinds = {argument.name: argument.real_type for argument in schema.arguments}
    built = {arg.name: arg.default_value for arg in schema.arguments if arg.has_default_value()}
    if mismatched := (stored.keys() - kinds.keys()) or (kinds.keys() - stored.keys() - set(built)):
        raise NotShown(f"the case and the schema disagree on {', '.join(sorted(mismatched))}")

    def has_alias(name: str) -> bool:
        return any(isinstance(item, dict) and "alias" in item for item in flattened(stored[name]))

    for name in sorted(stored, key=has_alias):
        built[name] = convert(stored[name], kinds[name], built)
    return {name: built[name] for name in kinds}


def flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from flattened(item)
    else:
        yield value


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [item for item in flattened(value) if isinstance(item, torch.Tensor)]


def is_written(parameter: Any) -> bool:
    return parameter.alias_info is not None and bool(parameter.alias_info.is_write)


def first_line(text: object) -> str:
    return str(text).partition("\n")[0]


class Call:
    """A case with its arguments built. `run` leaves `outputs`, or an `error`."""

    def __init__(self, case: Json) -> None:
        self.overload = find_overload(case["op"])
        self.schema = self.overload._schema
        self.arguments = build_arguments(self.schema, case.get("args", {}))
        self.leaves = [t for t in tensors_in(list(self.arguments.values())) if t.requires_grad]
        self.destinations = tensors_in(
            [self.arguments[arg.name] for arg in self.schema.arguments if is_written(arg)]
        )
        #: As in a finding: the tensors that the call writes, and then what else it returns.
        self.outputs: list[Any] = []
        self.error: str | None = None

    def run(self) -> "Call":
        keywords = {argument.name for argument in self.schema.arguments if argument.kwarg_only}
        positional = [value for name, value in self.arguments.items() if name not in keywords]
        named = {name: self.arguments[name] for name in keywords}
        torch.default_generator.manual_seed(SEED)
        try:
            with running_operator():
                returned = self.overload(*positional, **named)
        except Exception as error:
            # Only the binding quotes the schema, and then the operator never ran.
            if "\nDeclaration: " in str(error):
                raise NotShown(f"torch.ops refuses an argument: {first_line(error)}") from error
            self.error = str(error) or type(error).__name__
        else:
            self.outputs = self._outputs(returned)
        return self

    def _outputs(self, returned: Any) -> list[Any]:
        results = [returned] if len(self.schema.returns) == 1 else returned or []
        pairs = zip(self.schema.returns, results, strict=True)
        fresh = [result for declared, result in pairs if not is_written(declared)]
        return [*self.destinations, *flattened(fresh)]

    def __str__(self) -> str:
        return "returns" if self.error is None else f"raises '{first_line(self.error)}'"


def returning(case: Json, subject: str = "the call") -> Call:
    call = Call(case).run()
    if call.error is not None:
        raise NotShown(f"{subject} {call}")
    return call
