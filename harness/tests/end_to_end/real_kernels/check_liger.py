"""Prints the findings of each of Liger-Kernel's kernels, as a line of JSON."""

import json

import atenfuzz
from liger_checks import CHECKS

for function, reference, example in CHECKS:
    try:
        findings = atenfuzz.check(function, reference, example=example, max_findings=8).known
    except atenfuzz.CheckFailed as failure:
        findings = failure.findings
    print(json.dumps(findings))
