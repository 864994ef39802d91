"""Reading a tool's output: which lines report a failure, and which symbols they miss."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_COLOURS = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# What cargo, a CI service or Docker puts before a line, and Julia's frame round a message.
_PREFIX = re.compile(
    r"^(\d{4}-\d\d-\d\dT\S+Z |#\d+ [\d.]+ "
    r"|\s*cargo:warning=|warning: [\w-]+@[\d.]+: |\s*= note: )+"
)
# Compilers print far longer lines, but say what is wrong at the start.
_LONGEST_LINE = 2000

_STATUS = re.compile(
    r"\s*-- |checking .*\.\.\. |(.* )?I(\d{4} [\d:.]+| tensorflow)|\[? ?I(NFO|nfo)\b"
)
_IGNORED = re.compile(r"(?i): ignored\.$|\b(safely|can) (be )?ignore|ignore (the )?(above|this)")
_REFERS_BACK = re.compile(r"(?i)ignore (the )?(above|previous)")
_WARNING = re.compile(r"(?i:warn(ing)?\b)|(^|[\[ ])W(\d{4} [\d:.]+| tensorflow| external/)|^\[W")
_FAILURE = re.compile(r"(?i:(?<!dl)error\b|exception\b|fatal\b|\bfailed\b|traceback|panicked)")
_WARNING_BLOCK = re.compile(r"CMake (Deprecation )?Warning|┌ Warning")

_FILE = r"(?P<user>[^\s:'\"`(]+)"
_SYMBOL = r"(?P<symbol>[\w?@$.]*[\w@$])"
# Each way of reporting a missing symbol, and whether it is a linker's or a loader's.
_REPORTS = [
    (stage, re.compile(pattern))
    for stage, pattern in (
        (
            "link",
            rf"(?:(?<!\S){_FILE}: )?undefined reference to (?:symbol )?"
            r"[`'\u2018](?P<symbol>[^'\u2019]+)",
        ),
        (
            "link",
            r"(?:lld|mold|ld\S*|lld-link): error: undefined (?:symbol|reference): (?P<symbol>.+)",
        ),
        ("link", r'^"(?P<symbol>.+)", referenced from:'),
        ("link", r"LNK20(?:01|19): .*?(?P<symbol>(?:__imp_)?\?[\w?@$]+)"),
        ("link", rf"LNK20(?:01|19): unresolved external symbol {_SYMBOL}"),
        (
            "load",
            rf"(?:(?<![^\s'\"]){_FILE}: )?undefined symbol: {_SYMBOL}"
            r"(?:, version (?P<version>[\w.]*\w))?",
        ),
        (
            "load",
            rf"(?<!\S){_FILE}: symbol {_SYMBOL},? version (?P<version>\S+) not defined in file",
        ),
        ("load", rf"Error relocating {_FILE}: {_SYMBOL}: symbol not found"),
        ("load", rf"[Ss]ymbol not found(?: in flat namespace)?:? [('\"]?_{_SYMBOL}"),
        ("load", rf"entry point {_SYMBOL} could not be located"),
    )
]


@dataclass(frozen=True)
class MissingSymbol:
    """A symbol, demangled and with any @version, and the name of the file that needs it if told."""

    name: str
    user: str
    stage: str


@dataclass(frozen=True)
class LogLine:
    number: int
    text: str
    # A `remark` is a status line, or a warning that the log itself says to ignore.
    kind: Literal["plain", "warning", "remark"]
    symbol: MissingSymbol | None

    @property
    def reports_failure(self) -> bool:
        return self.kind == "plain" and bool(self.symbol or _FAILURE.search(self.text))


def read_log(output: str) -> list[LogLine]:
    # Text that was pasted from a web page has spaces that do not break.
    plain = _COLOURS.sub("", output).replace("\N{NO-BREAK SPACE}", " ")
    texts = [_PREFIX.sub("", line[:_LONGEST_LINE]).rstrip() for line in plain.splitlines()]
    return [
        LogLine(number, text.strip(), kind, _missing_symbol(text.strip()))
        for number, (text, kind) in enumerate(zip(texts, _kinds(texts), strict=True), 1)
    ]


def _kinds(texts: list[str]) -> Iterator[Literal["plain", "warning", "remark"]]:
    in_warning = False
    for text, following in zip(texts, [*texts[1:], ""], strict=False):
        goes_on = not text or text.startswith((" ", "│", "└"))
        in_warning = bool(_WARNING_BLOCK.match(text)) or (in_warning and goes_on)
        warning, failure = _WARNING.search(text), _FAILURE.search(text)
        if _STATUS.match(text) or _IGNORED.search(text) or _REFERS_BACK.search(following):
            yield "remark"
        elif in_warning or (warning and not (failure and failure.start() < warning.start())):
            yield "warning"
        else:
            yield "plain"


def _missing_symbol(text: str) -> MissingSymbol | None:
    if not re.search("ymbol|eference|LNK|entry point", text):
        return None
    # Imported here, as few outputs name a symbol.
    from pydemumble import demangle

    for stage, pattern in _REPORTS:
        if match := pattern.search(text):
            parts = match.groupdict()
            name, version = parts["symbol"].removeprefix("__imp_"), parts.get("version")
            if not name.startswith("?") and "@" in name:
                name, _, version = name.replace("@@", "@").partition("@")
            name = (demangle(name) or name).removeprefix("_" * text.startswith('"_'))
            user = re.split(r"[/\\]", parts.get("user") or "")[-1]
            return MissingSymbol(f"{name}@{version}" if version else name, user, stage)
    return None
