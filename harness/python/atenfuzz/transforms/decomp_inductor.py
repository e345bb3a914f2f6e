"""The call's decomposition under Inductor."""

import functools
import importlib

from . import decomp


class Transform(decomp.Transform):
    """Its table is the one of `fallback_random`, in which random operators draw as eager's do."""

    def __init__(self) -> None:
        importlib.import_module("torch._inductor.lowering")  # some decompositions assume it
        table = importlib.import_module("torch._inductor.decomposition").decompositions
        self.table = {
            overload: function
            for overload, function in table.items()
            if hasattr(overload, "_schema")
            # Inductor decomposes only graphs that are free of writes, so an entry for a whole
            # operator need not take its out= forms.
            and not overload._schema.is_mutable
            # These only call eager's own composite kernel.
            and not isinstance(function, functools.partial)
        }
