"""`repro`: a program fails while the bug is there, and passes once it is fixed."""

import ast
import copy
import os
import re
import signal

import pytest

from reproducers import confirm, reproducer, run_programs, script_endings
from support import CLEAN, FAILED, LATEST, REGRESSIONS, Atenfuzz, case, run_alone, tensor
from test_oracles import BUGS

PLANTED = ["segfault", "exit", "garbled", "hang", "runaway", "overrun", "underrun", "write_input"]

HOSTILE = (
    'hostile</script><script>"\'\'\'""" {0} {x!r} %s \\\n\rimport os; os._exit(7)\n'
    "# coding: utf-7\n"
    '*/ )"; #error ??/\nstd::exit(7); \x00\x1b\x0c\x85\u2028\ufffd\U0001f600 \\'
)


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    return Atenfuzz(tmp_path_factory.mktemp("found"))


@pytest.fixture(scope="module")
def real_bugs(finder):
    """A finding of each oracle and of most symptoms, by name."""
    found = {}
    for name, bug in BUGS.items():
        replay = finder.replay(bug.wrong, "--oracles", bug.oracle, torch=bug.release)
        [found[name]] = replay.confirmed()
    return found


@pytest.fixture(scope="module")
def planted_bugs(finder, planted):
    cases = [case(f"planted::{name}", self=tensor([2])) for name in PLANTED]
    cases.append(case("sin", self=tensor([2], data=[1, 2])))
    replay = finder.replay(cases, *planted, "--oracles", "memory,reference", "--timeout", 0.5)
    found = {finding["op"].partition("::")[2]: finding for finding in replay.confirmed()}
    assert set(found) == {*PLANTED, "sin"}
    return found


@pytest.fixture(scope="module")
def founding_crash(finder):
    stored = REGRESSIONS / "foreach_mul_empty_numpy_half.json"
    [finding] = finder.replay(stored, "--oracles", "none", torch="2.1.0").confirmed()
    return finding


def of_release(findings, release):
    return {name: it for name, it in findings.items() if it["target"]["release"] == release}


def as_if_fixed(planted_bugs):
    """The planted bugs spare float64, and the library replaces `sin` only if it is loaded."""
    fixed = {f"{name}, fixed": copy.deepcopy(finding) for name, finding in planted_bugs.items()}
    for name in PLANTED:
        fixed[f"{name}, fixed"]["case"]["args"]["self"]["dtype"] = "float64"
    del fixed["sin, fixed"]["target"]["libraries"]
    return fixed


def with_text(finding, text):
    """An assert with the text wherever a finding holds that of a user or of LibTorch."""
    name = re.sub(r'[][(),"= ]', "", text)  # these give a schema its structure
    op = f"{name}::{name}.{name}"
    arguments = {name: tensor([1]), f"{name}2": text, "class": tensor([1]), "torch": tensor([1])}
    return finding | {
        **dict.fromkeys(["id", "title", "site", "cause"], text),
        "schema": f"{op}(Tensor {name}, str {name}2, Tensor class, Tensor torch) -> Tensor",
        **{"op": op, "kind": "assert", "oracle": "sandbox", "symptom": "internal-assert"},
        "case": {"op": op, "args": arguments},
        "actual": {"outcome": "assert", "error": text, "message": text},
        "target": finding["target"] | {"device": text, "cpu_capability": text, "libraries": [text]},
    }


def test_the_script_of_each_real_bug_fails(atenfuzz, real_bugs):
    assert script_endings(atenfuzz, real_bugs) == dict.fromkeys(real_bugs, "fails")


def test_an_error_of_two_steps_of_bfloat16_fails_its_script(atenfuzz):
    ones = tensor([261, 1, 1], "bfloat16", data=[1] * 261)
    stalled_sum = case("addbmm", self=tensor([1], "bfloat16"), batch1=ones, batch2=ones)
    [finding] = atenfuzz.replay(stalled_sum, "--oracles", "reference").confirmed()
    assert script_endings(atenfuzz, {"sum": finding}) == {"sum": "fails"}
    # A value that fits is stored with the fewest digits that round to it.
    finding["expected"]["outputs"][0]["data"] = [1300.0]
    assert "abs(got - 1296.0)" in reproducer(atenfuzz, finding)


def test_only_a_fault_that_depends_on_what_memory_holds_gets_guard_pages(atenfuzz, real_bugs):
    short = {"grad_output": tensor([1], "bfloat16"), "output": tensor([0], "bfloat16")}
    options = {"dim": 0, "input_dtype": "bfloat16", "out": tensor([1], "bfloat16")}
    unwritten = case("_log_softmax_backward_data.out", **short, **options)
    [finding] = atenfuzz.replay(unwritten, "--oracles", "variant").confirmed()
    assert finding["actual"]["needs_guards"]
    assert "def guarded(" in reproducer(atenfuzz, finding)
    assert script_endings(atenfuzz, {"unwritten": finding}) == {"unwritten": "fails"}
    of_values = [it for it in real_bugs.values() if it["oracle"] == "reference"]
    assert {it["actual"].get("needs_guards", False) for it in of_values} == {False}


def test_a_script_may_wreck_its_stack_or_name_a_type_in_pythons_way(atenfuzz):
    one = tensor([1])
    wrecks = case("_new_zeros_with_same_feature_meta", self=one, other=one, self_num_batch_dims=-1)
    replay = atenfuzz.replay([wrecks, case("vander", x=one, N=2)], "--oracles", "backward")
    found = {finding["symptom"]: finding for finding in replay.confirmed()}
    assert script_endings(atenfuzz, found) == {"fatal-signal": "fails", "backward-fails": "fails"}


def test_scripts_pass_on_a_release_that_has_the_fixes(atenfuzz, real_bugs):
    old = of_release(real_bugs, "1.9.0") | of_release(real_bugs, "2.1.0")
    assert len(old) >= 6
    assert script_endings(atenfuzz, old, "--torch", LATEST) == dict.fromkeys(old, "it passes")


def test_a_script_loads_the_users_library_and_fails_until_it_is_fixed(atenfuzz, planted_bugs):
    fixed = as_if_fixed(planted_bugs)
    expected = dict.fromkeys(planted_bugs, "fails") | dict.fromkeys(fixed, "it passes")
    assert script_endings(atenfuzz, planted_bugs | fixed) == expected


@pytest.mark.parametrize(("release", "status"), [("2.1.0", -signal.SIGSEGV), (LATEST, 0)])
@pytest.mark.parametrize("has_guards", [False, True])
def test_a_script_needs_only_python(
    atenfuzz, installation, real_bugs, founding_crash, has_guards, release, status
):
    finding = real_bugs["lu_unpack reads past its pivots"] if has_guards else founding_crash
    script = reproducer(atenfuzz, finding)
    assert len(script.splitlines()) < (60 if has_guards else 20)
    python = installation(release) / "bin/python"
    assert run_alone(python, "-I", "-c", script, cwd=atenfuzz.folder).returncode == status


def test_a_crash_that_a_list_of_integers_may_cause_points_to_replay(atenfuzz, founding_crash):
    padding = atenfuzz.replay(REGRESSIONS / "pytorch-140942.json").confirmed(kind="crash")[0]
    assert "ask `atenfuzz replay`" in reproducer(atenfuzz, padding)
    assert "replay" not in reproducer(atenfuzz, founding_crash)


def test_an_operator_that_is_missing_is_neither_a_fix_nor_the_bug(atenfuzz, planted_bugs):
    finding = copy.deepcopy(planted_bugs["segfault"])
    del finding["target"]["libraries"]
    done = confirm(atenfuzz.write("finding.json", finding))
    assert done.returncode == 1
    assert "it raises AttributeError" in done.stdout


@pytest.mark.parametrize("name", ["min", "max"])
def test_an_argument_hides_no_builtin_that_a_check_calls(atenfuzz, founding_crash, name):
    script = reproducer(atenfuzz, with_text(founding_crash, name))
    assert re.findall(rf"^\s*({name}_*) = ", script, re.MULTILINE) == [f"{name}_"]


def test_hostile_text_stays_text_in_a_script(atenfuzz, founding_crash):
    def skeleton(tree):
        return [type(node) for node in ast.walk(tree)]

    script = reproducer(atenfuzz, with_text(founding_crash, HOSTILE))
    assert script.isascii()
    tree = ast.parse(script.encode())
    harmless = ast.parse(reproducer(atenfuzz, with_text(founding_crash, "a/b")))
    assert skeleton(tree) == skeleton(harmless)
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    assert texts.count(HOSTILE) >= 4


def test_programs_fail_until_they_are_fixed(
    atenfuzz, installation, real_bugs, planted_bugs, founding_crash
):
    broken = of_release(real_bugs, LATEST) | planted_bugs
    fixed = of_release(real_bugs, "1.9.0") | of_release(real_bugs, "2.1.0")
    fixed |= as_if_fixed(planted_bugs) | {"founding": founding_crash}
    hostile = with_text(founding_crash, HOSTILE)
    hostile["target"] |= {"device": "cpu", "libraries": []}
    findings = broken | fixed | {"hostile": hostile}
    programs = {name: reproducer(atenfuzz, finding, "cpp") for name, finding in findings.items()}
    ended = run_programs(programs, installation(LATEST), atenfuzz.folder)

    assert {name for name in ended if ended[name].returncode == 0} == set(fixed)
    assert ended["underrun"].returncode == -signal.SIGSEGV
    assert ended["hang"].returncode == -signal.SIGALRM
    assert ended["sin"].stderr.endswith("the operator's value is wrong\n")
    assert programs["hostile"].isascii()
    assert ended["hostile"].stderr == "the operator is missing\n"


@pytest.mark.slow
@pytest.mark.parametrize("release", ["1.9.0", "2.1.0"])
def test_programs_fail_on_old_releases(atenfuzz, installation, real_bugs, release):
    findings = of_release(real_bugs, release)
    programs = {name: reproducer(atenfuzz, finding, "cpp") for name, finding in findings.items()}
    ended = run_programs(programs, installation(release), atenfuzz.folder)
    assert [name for name in ended if ended[name].returncode == 0] == []


@pytest.mark.slow
def test_a_program_is_built_by_the_commands_in_its_comment(atenfuzz, installation, founding_crash):
    program = reproducer(atenfuzz, founding_crash, "cpp")
    (atenfuzz.folder / "repro.cpp").write_text(program)
    commands = "".join(re.findall("(?m)^//   (.*\n)", program))
    path = f"{installation('2.1.0')}/bin:{os.environ['PATH']}"
    done = run_alone("bash", "-c", f"{commands}exit $?", cwd=atenfuzz.folder, env={"PATH": path})
    assert done.returncode == 128 + signal.SIGSEGV, done.stderr


@pytest.mark.slow
def test_nearly_every_script_of_a_default_run_fails(atenfuzz):
    run = atenfuzz("run", "--torch", "2.1.0")
    endings = script_endings(atenfuzz, {finding["id"]: finding for finding in run.confirmed()})
    assert len(endings) > 1000
    assert list(endings.values()).count("fails") >= 0.98 * len(endings)


def test_a_finding_is_named_by_its_id_and_a_folder_needs_a_destination(atenfuzz, real_bugs):
    findings = list(real_bugs.values())[:2]
    for finding in findings:
        atenfuzz.write(f"run/{finding['id']}.json", finding)
    (atenfuzz.folder / "out").mkdir()
    (atenfuzz.folder / "run").rename(atenfuzz.folder / "out/findings")

    refusal = atenfuzz("repro", "out")
    assert (refusal.status, refusal.stdout) == (FAILED, "")
    assert "there are 2 findings" in refusal.stderr
    assert atenfuzz("repro", "out", "--to", "scripts").status == CLEAN
    for finding in findings:
        written = (atenfuzz.folder / f"scripts/{finding['id']}.py").read_text()
        assert atenfuzz("repro", finding["id"], "--out", "out").stdout == written


def test_one_damaged_finding_does_not_cost_the_others_their_scripts(atenfuzz, founding_crash):
    atenfuzz.write("findings/a.json", founding_crash | {"symptom": "gradient"})
    atenfuzz.write("findings/b.json", founding_crash)
    done = atenfuzz("repro", "findings", "--to", "scripts")
    assert done.status == FAILED
    assert "a.json" in done.stderr
    assert [file.name for file in (atenfuzz.folder / "scripts").iterdir()] == ["b.py"]


def test_an_argument_may_have_a_name_that_a_script_uses(atenfuzz, founding_crash):
    call = case("own::op", library=tensor([1]), torch=tensor([1]))
    schema = "own::op(Tensor library, Tensor torch) -> Tensor"
    finding = founding_crash | {"op": "own::op", "schema": schema, "case": call}
    script = atenfuzz("repro", atenfuzz.write("own.json", finding)).stdout
    assert "library_ = " in script
    assert "torch_ = " in script


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (
            {"schema": "aten::abs(Tensor self) -> Tensor", "case": case("abs", self=tensor([-1]))},
            "self.shape",
        ),
        ({"symptom": "value", "kind": "mismatch"}, "outputs"),
        ({"symptom": "gradient"}, "input"),
        ({"target": {}}, "release"),
        ({"schema": ""}, "holds no schema"),
    ],
)
def test_a_damaged_finding_is_refused(atenfuzz, founding_crash, change, complaint):
    done = atenfuzz("repro", atenfuzz.write("damaged.json", founding_crash | change))
    assert (done.status, done.stdout) == (FAILED, "")
    assert "damaged.json" in done.stderr
    assert complaint in done.stderr
