"""Runs to report on: a real one, and copies of it that are changed."""

import json
import shutil

from support import CLEAN, NEW_FINDINGS, Atenfuzz, case, edit_json, tensor

# A crash on an invalid call; two errors with one cause; a wrong shape; a known fault; no fault.
CASES = [
    case(
        "_batch_norm_with_update",
        input=tensor([1, 1]),
        weight=None,
        bias=None,
        running_mean=tensor([0]),
        running_var=tensor([1]),
        momentum=1.0,
        eps=1.0,
    ),
    case("fft_rfft", self=tensor([0, 4])),
    case("fft_rfft.out", self=tensor([0, 4]), out=tensor([0, 3], "complex64")),
    case("conv1d", input=tensor([1, 0, 1]), weight=tensor([1, 0, 1])),
    case("pixel_unshuffle", self=tensor([0, 1, 2, 2]), downscale_factor=2),
    case("abs", self=tensor([])),
    case("abs", self=tensor([2], strides=[2])),
]
NEW_WORST_FIRST = ["aten::fft_rfft", "aten::conv1d", "aten::_batch_norm_with_update"]

KNOWN = [
    {"ops": ["pixel_unshuffle"], "reason": "It is reported."},
    {
        "id": "0123456789abcdef",
        "reason": "It was fixed long ago.",
        "example": {"target": "libtorch", "oracle": "reference", "case": CASES[-1]},
    },
]

# No frame of any format holds this word, so wherever it shows, text from the run does.
MARK = "hostile"
HOSTILE = (
    f"{MARK}</script><script>window.ran=1</script><img src=x onerror=window.ran=1><!--<script>"
    f"\"'&amp;]]> a|b\\|c `{MARK}`` *{MARK}* [{MARK}](x) www.example.invalid {{style}} "
    f"\x00\x1b[1m\x85\ufffe\u2028\r\n```\n````\n# {MARK}\n</details><b>{MARK}\\"
)


def real_run(folder):
    atenfuzz = Atenfuzz(folder)
    known = atenfuzz.write("known.json", {"entries": KNOWN})
    run = atenfuzz.replay(CASES, "--oracles", "reference", "--known", known, "--jobs", 1)
    assert run.status == NEW_FINDINGS
    return run


def report(atenfuzz, run, form):
    """Strictly decoded, so that a byte that is not UTF-8 fails the test."""
    done = atenfuzz("report", run, "--format", form)
    assert (done.status, done.stderr) == (CLEAN, "")
    return done.stdout


def changed_copy(run, folder, summary=None, finding=None):
    """`summary` and `finding` change a document in place."""
    shutil.copytree(run.out, folder)
    if summary:
        edit_json(folder / "summary.json", summary)
    for path in folder.glob("findings/*.json") if finding else []:
        edit_json(path, finding)
    return folder


def hostile_copy(run, folder, text=HOSTILE):
    """The text is in every place where a run may hold that of a user or of LibTorch."""

    def poison_summary(summary):
        summary["target"].update(name=text, build=text)
        summary["ops"] = {
            op + text: {**row, "rejection": text} for op, row in summary["ops"].items()
        }
        summary["stale"][0].update(file=text, entry={"cause": text})
        summary["inconclusive"] = text

    def poison_finding(finding):
        finding["op"] += text
        finding["schema"] = finding["schema"].replace("(", "(str text, ", 1)
        finding["case"]["args"]["text"] = text
        finding.update(title=text, cause=finding["cause"] + text, reason=text)
        finding["root"] += text
        finding["trigger"]["arguments"] = [text]
        finding["actual"]["message"] = text
        finding["target"].update(build=text)

    return changed_copy(run, folder, poison_summary, poison_finding)


def large_copy(run, folder, findings=1500, overloads=2800, text=""):
    """Each finding has a root and an overload of its own, and as many entries are stale."""

    def enlarge(summary):
        row, stale = summary["ops"]["aten::abs"], summary["stale"][0]
        summary["ops"] = {f"aten::op{number}": row for number in range(overloads)}
        entry = dict.fromkeys(["id", "title", "cause", "ops", "kind", "dtype"], text)
        summary["stale"] = [{**stale, "entry": entry}] * findings

    changed_copy(run, folder, enlarge)
    shutil.rmtree(folder / "findings")
    (folder / "findings").mkdir()
    [model] = run.confirmed(op="aten::conv1d")
    for number in range(findings):
        op = f"aten::op{number}"
        names = {"id": f"{number:016x}", "op": op, "cause": f"{op}{text}", "title": f"{op}{text}"}
        names["root"] = names["cause"]
        (folder / f"findings/{names['id']}.json").write_text(json.dumps({**model, **names}))
    return folder
