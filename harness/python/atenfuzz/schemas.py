"""Describes the schemas of operators that only Python knows."""

from typing import Any

import torch


def is_written(parameter: Any) -> bool:
    return parameter.alias_info is not None and bool(parameter.alias_info.is_write)


def type_text(kind: Any) -> str:
    """As a schema spells it, which `str` does not: `Tensor?[]`."""
    if isinstance(kind, torch.OptionalType):
        return type_text(kind.getElementType()) + "?"
    if isinstance(kind, torch.ListType):
        return type_text(kind.getElementType()) + "[]"
    return "Scalar" if isinstance(kind, torch.NumberType) else str(kind)


def describe_parameter(parameter: Any) -> dict[str, Any]:
    described = {
        "name": parameter.name,
        "type": type_text(parameter.real_type),
        "length": parameter.N or 0,
        "keyword_only": parameter.kwarg_only,
        "written": is_written(parameter),
    }
    default = parameter.default_value
    is_named = described["type"].startswith(("ScalarType", "Layout", "MemoryFormat", "Device"))
    # The default of such a type is a number here, so the generator is left to give a value.
    if parameter.has_default_value() and (default is None or not is_named):
        described["default"] = (
            repr(default) if isinstance(default, float) and default - default != 0 else default
        )
    return described


def describe_schema(op: str, overload: Any) -> dict[str, Any]:
    schema = overload._schema
    return {
        "op": op,
        "text": str(schema),
        "parameters": [describe_parameter(parameter) for parameter in schema.arguments],
        "returns": [describe_parameter(returned) for returned in schema.returns],
        "random": torch.Tag.nondeterministic_seeded in overload.tags,
    }
