"""`--load MODULE`, and the calls of a custom operator that are learnt from an example."""

from support import FAILED, LATEST, case, tensor

MODULE = """
import ctypes
import torch

library = torch.library.Library("own", "DEF")

def operator(signature):
    def register(function):
        library.define(f"{function.__name__}({signature}) -> Tensor")
        library.impl(function.__name__, function, "CPU")
    return register

@operator("Tensor self")
def overreads(self):
    copy = self.clone()
    return torch.tensor(ctypes.string_at(copy.data_ptr() + 4096, 1)[0] if copy.numel() else 0)

@operator("Tensor self")
def overwrites(self):
    result = torch.zeros(3, dtype=torch.uint8)
    ctypes.memset(result.data_ptr(), 0, 4)
    return result

@operator("Tensor self")
def leaves_unwritten(self):
    return torch.empty(3)

@operator("Tensor self")
def is_greedy(self):
    return torch.empty(1 << 50) if self.dim() == 0 else torch.zeros(9 << 20)[:1].clone()

@operator("Tensor image, Tensor offsets, Tensor rows")
def fussy(image, offsets, rows):
    if (image.dim(), offsets.dim(), rows.dim()) != (3, 2, 1) or rows.dtype != torch.int64:
        raise ValueError("wrong ranks")
    if list(offsets.shape) != (wanted := [len(image), 2 * image.shape[1]]):
        raise ValueError(f"offsets are {list(offsets.shape)}, not {wanted}")
    return image.index_select(2, rows)
"""


def with_module(atenfuzz, *arguments):
    (atenfuzz.folder / "own_ops.py").write_text(MODULE)
    options = ["--load", "own_ops", "--torch", LATEST, "--out", "out"]
    return atenfuzz(*arguments, *options, env={"PYTHONPATH": str(atenfuzz.folder)}, out="out")


def test_a_modules_operators_run_in_python_with_guarded_memory(atenfuzz):
    names = ["overreads", "overwrites", "leaves_unwritten", "is_greedy"]
    cases = [case(f"own::{it}", self=tensor([2])) for it in names]
    cases.append(case("own::is_greedy", self=tensor([])))
    file = atenfuzz.write("cases.jsonl", *cases)
    replay = with_module(atenfuzz, "replay", file, "--oracles", "memory,uninit")
    assert {it["op"]: it["symptom"] for it in replay.confirmed()} == {
        "own::overreads": "out-of-bounds",
        "own::overwrites": "out-of-bounds-write",
        "own::leaves_unwritten": "uninitialised",
    }
    assert replay.summary["target"]["libraries"] == ["own_ops"]


def test_most_calls_are_valid_after_one_example(atenfuzz):
    example = case(
        "own::fussy",
        image=tensor([3, 4, 5]),
        offsets=tensor([3, 8]),
        rows=tensor([2], "int64", data=[4, 0]),
    )
    seeds = atenfuzz.write("seeds.jsonl", example)
    run = with_module(atenfuzz, "run", "--seeds", seeds, "--cases", 200, "--oracles", "none")
    assert run.summary["accepted"] > 120


def test_a_module_that_is_not_there_is_named(atenfuzz):
    run = atenfuzz.run("abs", "--load", "nonesuch")
    assert run.status == FAILED
    assert "'nonesuch' is neither a file nor a module" in run.stderr
