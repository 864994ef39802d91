"""Recognising failures in a tool's output, by the rules of diagnoses.yaml."""

import re
from dataclasses import dataclass
from pathlib import Path

from torchart.core.finding import Finding
from torchart.core.resources import load_yaml
from torchart.core.urls import redact

_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Compilers print far longer lines, but say what is wrong at the start.
_LONGEST_LINE = 2000


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Finding):
    """A finding in a tool's output: `evidence` is the line that shows it, and `line` its number."""

    line: int
    evidence: str

    @property
    def remedy(self) -> str:
        return self.fix


def diagnose(output: str) -> list[Diagnosis]:
    """Find known failures in a tool's output: at most one per rule, in the order of the output."""
    # Text that was pasted from a web page has spaces that do not break.
    plain = _COLOURS.sub("", output).replace("\N{NO-BREAK SPACE}", " ")
    lines = [line[:_LONGEST_LINE].strip() for line in plain.splitlines()]
    found: list[Diagnosis] = []
    for rule in load_yaml(Path(__file__).with_name("diagnoses.yaml"))["rules"]:
        if rule.get("last_resort") and found:
            continue
        pattern = re.compile("|".join(rule["matches"]))
        explained = {diagnosis.line for diagnosis in found}
        for number, line in enumerate(lines, 1):
            if number not in explained and (match := pattern.search(line)):
                detail = next(filter(None, match.groups()), "")
                cause, remedy = (rule[key].replace("<1>", detail) for key in ("cause", "remedy"))
                evidence = redact(line)[:300]
                found.append(
                    Diagnosis(rule["code"], "output", cause, remedy, line=number, evidence=evidence)
                )
                break
    return sorted(found, key=lambda diagnosis: diagnosis.line)
