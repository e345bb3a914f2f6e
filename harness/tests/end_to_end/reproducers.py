"""Runs what `repro` prints."""

import json
import os
import re
import shutil
import subprocess

from support import CLEAN, PROGRAM, ROOT, TIMEOUT_SECONDS, run_alone


def reproducer(atenfuzz, finding, language="python"):
    path = atenfuzz.write("finding.json", finding)
    done = atenfuzz("repro", path, "--lang", language, "--no-run")
    assert (done.status, done.stderr) == (CLEAN, "")
    return done.stdout


def confirm(*arguments):
    return subprocess.run(
        [ROOT / "scripts/confirm", *map(str, arguments)],
        env={**os.environ, "ATENFUZZ": str(PROGRAM)},
        capture_output=True,
        text=True,
        timeout=4 * TIMEOUT_SECONDS,
    )


def script_endings(atenfuzz, findings, *options):
    """For each name of a finding, "fails" if its script does so as the finding says, or why not."""
    names = {
        str(atenfuzz.write(f"checked/{i}.json", findings[n])): n for i, n in enumerate(findings)
    }
    done = confirm(*names, "--json", *options)
    assert done.stderr == ""
    verdicts = json.loads(done.stdout)["verdicts"]
    return {names[verdict["path"]]: verdict["why_not"] or "fails" for verdict in verdicts}


def run_programs(programs, release, folder):
    """Runs C++ reproducers by name. They are compiled as one: headers are most of the cost."""
    includes = {line: 0 for text in programs.values() for line in re.findall("(?m)^#.*\n", text)}
    source = "".join(includes)
    for i, text in enumerate(programs.values()):
        body = re.sub("(?m)^#include.*\n", "", text).removesuffix("}\n")
        source += f"namespace program{i} {{\n{body}return 0; }} }}\n"
    mains = ", ".join(f"program{i}::main" for i in range(len(programs)))
    source += f"int (*mains[])() = {{{mains}}};\n"
    source += "int main(int, char** words) { return mains[std::atoi(words[1])](); }\n"
    (folder / "programs.cpp").write_text(source)

    lib = next(release.glob("lib/python3*/site-packages/torch/lib/libc10.so")).resolve().parent
    command = [shutil.which("clang++") or "c++", "-std=c++20", "-w", f"-I{lib}/../include"]
    command += ["programs.cpp", "-o", "programs", f"-L{lib}", f"-Wl,-rpath,{lib},--no-as-needed"]
    command += ["-Wl,--allow-shlib-undefined", "-ltorch", "-ltorch_cpu", "-lc10", "-ldl"]
    subprocess.run(command, cwd=folder, check=True, timeout=TIMEOUT_SECONDS)
    return {name: run_alone("./programs", str(i), cwd=folder) for i, name in enumerate(programs)}
