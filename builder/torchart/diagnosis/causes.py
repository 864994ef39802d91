"""Finding the cause of a failure in a tool's output, by the rules of diagnoses.yaml."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from torchart.core.finding import Finding
from torchart.core.resources import load_yaml
from torchart.core.urls import redact
from torchart.diagnosis.log_lines import LogLine, read_log

_LONGEST_EVIDENCE = 300
_LONGEST_SYMBOL = 120

# Pkg lists every package that it has added or compiled, whatever fails afterwards.
_NEWS = re.compile(r"(?m)^(?:.*✓ |\W*\[\w{8}\] |(?:Install|Download)(?:ed|ing) ).*")

Rule = Mapping[str, Any]


@dataclass(frozen=True)
class Candidate:
    code: str
    cause: str
    remedy: str


@dataclass(frozen=True, kw_only=True)
class Diagnosis(Finding):
    """A finding in a tool's output: `evidence` is the line that shows it, and `line` its number.

    Where the output cannot decide, `alternatives` has the less likely causes in order, and
    `decide` says how to tell which it is.
    """

    line: int
    evidence: str
    alternatives: tuple[Candidate, ...] = ()
    decide: str | None = None

    @property
    def remedy(self) -> str:
        return self.fix

    @property
    def explanation(self) -> Iterator[str]:
        yield f"{'Likeliest cause' if self.alternatives else 'Cause'}: {self.cause} [{self.code}]"
        yield f"Remedy: {self.remedy}"
        for other in self.alternatives:
            yield f"Or: {other.cause} {other.remedy} [{other.code}]"
        if self.decide:
            yield f"To be sure: {self.decide}"


def diagnose(output: str, is_ours: bool = False) -> list[Diagnosis]:
    """Find the known causes in a tool's output: each once, in the order of the output.

    Unless the caller knows that it `is_ours`, the output has to show libtorch or CUDA.
    """
    lines = read_log(output)
    has_failure = any(line.reports_failure for line in lines)
    waiting = [line for line in lines if line.kind != "remark" and line.text]
    whole = "\n".join(line.text for line in lines)
    symbols = "\n".join(line.symbol.name for line in waiting if line.symbol)
    is_ours = is_ours or bool(_compiled("<ours>").search(f"{_NEWS.sub('', whole)}\n{symbols}"))
    found: dict[str, Diagnosis] = {}
    explained: set[str] = set()
    for rule in _data()["rules"]:
        if (rule.get("last_resort") and found) or not (is_ours or rule.get("own_words")):
            continue
        # Beside a failure, most warnings are only noise.
        heeds_warnings = rule.get("in_warnings") or not has_failure
        # One search of the whole output spares most rules a search of each line.
        patterns = [each for each in map(_compiled, rule.get("matches", ())) if each.search(whole)]
        heeded = (x for x in waiting if heeds_warnings or x.kind == "plain")
        fits = ((x, _fit(rule, patterns, x)) for x in heeded if patterns or x.symbol)
        fitting = {line.number: (line, detail) for line, detail in fits if detail is not None}
        if not fitting or not _holds(rule, whole, symbols):
            continue
        waiting = [line for line in waiting if line.number not in fitting]
        if (code := rule["causes"][0]) not in explained:
            found.setdefault(code, _diagnosis(rule, *fitting[min(fitting)]))
            explained.update(rule.get("explains", ()))
    return sorted(found.values(), key=lambda diagnosis: diagnosis.line)


@cache
def _data() -> Any:
    folder = Path(__file__).parent
    return load_yaml(folder / "diagnoses.yaml") | load_yaml(folder / "causes.yaml")


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    for name, piece in _data()["patterns"].items():
        pattern = pattern.replace(f"<{name}>", f"(?:{piece})")
    return re.compile(pattern, re.MULTILINE)


def _fit(rule: Rule, patterns: Sequence[re.Pattern[str]], line: LogLine) -> str | None:
    """Return what the rule captures of a line, or None if it does not fit."""
    matches = [pattern.search(line.text) for pattern in patterns]
    missing = line.symbol
    if (
        missing
        and "symbol" in rule
        and rule.get("stage", missing.stage) == missing.stage
        and _compiled(rule.get("user", "")).search(missing.user)
    ):
        matches.append(_compiled(rule["symbol"]).search(missing.name))
    match = next(filter(None, matches), None)
    return next(filter(None, match.groups()), "") if match else None


def _holds(rule: Rule, whole: str, symbols: str) -> bool:
    """Tell whether the rest of the output is as the rule requires."""
    tests = (
        ("if_log", whole, True),
        ("unless_log", whole, False),
        ("unless_symbol", symbols, False),
    )
    return all(
        bool(_compiled(rule[key]).search(text)) == wanted
        for key, text, wanted in tests
        if key in rule
    )


def _diagnosis(rule: Rule, line: LogLine, detail: str) -> Diagnosis:
    name, user = (line.symbol.name, line.symbol.user) if line.symbol else ("", "")
    values = {
        "1": detail,
        "namespace": detail.partition("::")[0],
        "symbol": name if len(name) <= _LONGEST_SYMBOL else f"{name[:_LONGEST_SYMBOL]}...",
        "user": user or "the code",
        "owner": _owner_of(name, _data()["owners"]),
    }

    def filled(text: str) -> str:
        return redact(re.sub(r"<(\w+)>", lambda match: values.get(match[1], match[0]), text))

    causes = _data()["causes"]
    first, *others = (
        Candidate(code, filled(causes[code]["cause"]), filled(causes[code]["remedy"]))
        for code in rule["causes"]
    )
    return Diagnosis(
        first.code,
        "output",
        first.cause,
        first.remedy,
        line=line.number,
        evidence=redact(line.text)[:_LONGEST_EVIDENCE],
        alternatives=tuple(others),
        decide=filled(rule["decide"]) if "decide" in rule else None,
    )


def _owner_of(symbol: str, owners: Sequence[Mapping[str, str]]) -> str:
    found = (each["library"] for each in owners if _compiled(each["symbol"]).search(symbol))
    return next(found, "its library")
