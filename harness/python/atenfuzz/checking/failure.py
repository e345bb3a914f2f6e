"""The message of a failed check."""

from .outcomes import Json
from .script import Script
from .subject import Subject

#: A longer script is in the finding, but would bury the message.
MOST_LINES = 60


def summary_of(name: str, spec: Json) -> str:
    layout = [f"{key}={spec[key]}" for key in ("strides", "offset", "origin") if key in spec]
    return f"{name}: {spec['dtype']}{spec['shape']}" + "".join(f", {it}" for it in layout)


def describe(subject: Subject, entries: list[Json]) -> tuple[str, list[Json]]:
    """Gives the message, and the findings, each with its `script`."""
    paragraphs, findings = [], []
    for entry in entries:
        finding = entry["finding"]
        script = finding["script"] = Script(subject, finding, entry["inputs"]).text()
        lines = [finding["title"].removeprefix("check::"), ""]
        for number, (name, spec) in enumerate(finding["case"]["args"].items()):
            lines.append(f"  {'' if number else 'input':8}{summary_of(name, spec)}")
        lines += [f"  needs   {entry['needs']}", f"  root    {finding['root']}", ""]
        if not finding["confirmed"]:
            lines += ["It did not repeat alone, so it depends on earlier calls or on chance.", ""]
        is_short = script.count("\n") <= MOST_LINES
        lines.append(script if is_short else "The `script` of the error's finding repeats it.")
        paragraphs.append("\n".join(lines))
        findings.append(finding)
    return "\n".join(paragraphs), findings
