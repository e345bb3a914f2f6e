"""Runs in a release's Python: `export FOLDER SAMPLES DTYPES` writes a file for each operator."""

import contextlib
import hashlib
import json
import sys
import time
import warnings
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import torch
from torch.testing._internal import common_methods_invocations as opinfos
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten

from opinfo_samples.encoding import NotACase, encode, torch_name

#: Backward passes are recorded for these dtypes.
DIFFERENTIATED = (torch.float32, torch.float64, torch.complex128)


class Corpus:
    """A folder of cases, in which none is twice."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cases = 0
        self._seen: set[bytes] = set()

    def _is_new(self, text: str) -> bool:
        digest = hashlib.blake2b(text.encode(), digest_size=16).digest()
        is_new = digest not in self._seen
        self._seen.add(digest)
        return is_new

    def add(self, op: str, arguments: dict[str, Any], values_matter: bool) -> None:
        """Unless values matter, a call that differs from an earlier one in them alone is left."""

        def line(with_data: bool) -> str:
            encoded = {name: encode(value, with_data) for name, value in arguments.items()}
            return json.dumps({"op": op, "args": encoded}, separators=(",", ":"))

        if not self._is_new("outline" + line(with_data=False)) and not values_matter:
            return
        if self._is_new(case := line(with_data=True)):
            operator = op.removeprefix("aten::").partition(".")[0]
            with (self.folder / f"{operator}.jsonl").open("a") as file:
                print(case, file=file)
            self.cases += 1


class Recorder(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, corpus: Corpus, values_matter: bool) -> None:
        super().__init__()
        self.corpus = corpus
        self.values_matter = values_matter

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.namespace == "aten":
            names = (parameter.name for parameter in func._schema.arguments)
            arguments = dict(zip(names, args, strict=False)) | kwargs
            with contextlib.suppress(NotACase):
                self.corpus.add(func.name(), arguments, self.values_matter)
        return func(*args, **kwargs)


def differentiable(values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_flatten(values)[0] if getattr(leaf, "requires_grad", False)]


def record(corpus: Corpus, opinfo: Any, sample: Any) -> None:
    """A call that raises has been recorded by then, which is all that is wanted of it."""
    arguments = (sample.input, *sample.args)
    # Without autograd's layer, a composite operator reaches the recorder whole.
    with contextlib.suppress(Exception), torch.inference_mode(), Recorder(corpus, True):
        opinfo.op(*arguments, **sample.kwargs)
    # With it, the recorder sees the operators that it is made of, and the backward ones.
    with contextlib.suppress(Exception), Recorder(corpus, False):
        if outputs := differentiable(opinfo.op(*arguments, **sample.kwargs)):
            weights = [torch.randn_like(output) for output in outputs]
            torch.autograd.grad(outputs, differentiable(arguments), weights, allow_unused=True)


def matches(name: str, globs: str) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs.split(","))


def samples_of(opinfo: Any, dtypes: str) -> Iterator[Any]:
    """The valid samples, and then those that PyTorch's tests expect to be rejected."""
    for dtype in sorted(opinfo.supported_dtypes("cpu"), key=str):
        if matches(torch_name(dtype), dtypes):
            torch.manual_seed(0)
            requires_grad = opinfo.supports_autograd and dtype in DIFFERENTIATED
            yield from opinfo.sample_inputs("cpu", dtype, requires_grad=requires_grad)
    if opinfo.error_inputs_func is not None:
        yield from (error.sample_input for error in opinfo.error_inputs("cpu"))


def main(folder: str, names: str, dtypes: str) -> None:
    warnings.simplefilter("ignore")
    start = time.process_time()
    tables = [table for name, table in vars(opinfos).items() if matches(name, "op_db,foreach_*_db")]
    chosen = [opinfo for table in tables for opinfo in table if matches(opinfo.name, names)]
    corpus, samples = Corpus(Path(folder)), 0
    for opinfo in chosen:
        try:
            for sample in samples_of(opinfo, dtypes):
                record(corpus, opinfo, sample)
                samples += 1
        except Exception as error:
            print(f"opinfo: {opinfo.name} cannot make all its samples: {error!r}", file=sys.stderr)
    if corpus.cases == 0:
        sys.exit(f"opinfo: no sample of '{names}' with a dtype in '{dtypes}' makes a call")
    print(
        f"opinfo: {corpus.cases:,} cases from {samples:,} samples of {len(chosen)} OpInfos, "
        f"in {time.process_time() - start:.0f} CPU s",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
