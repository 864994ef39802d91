"""Prints docs/reference/commands.md, so that the manual says what the command line says."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from torchart.cli.app import make_app
from torchart.config.settings import SETTINGS

_INTRODUCTION = """\
# Commands

This page is generated from the command line, and `torchart COMMAND --help` says the same.
[Building](building.md) explains the options of a build, the variables and the exit codes.
`torchart --version` prints the version.
"""
_TABLE_HEAD = "| Option | Meaning |\n|---|---|"


def command_reference() -> str:
    """Return a section for each command, and one for the options that several of them share."""
    root = get_command(make_app())
    commands = dict(_commands(root, "torchart"))
    uses = Counter(row for command in commands.values() for row in _option_rows(command))
    # A name that means several things is shared in the meaning that most commands give it.
    shared = {row[0].split()[0]: row for row, count in reversed(uses.most_common()) if count > 1}
    parts = [_INTRODUCTION.strip()]
    for name, command in commands.items():
        parts += _section(name, command, set(shared.values()))
    parts += ["## Shared options", _table(sorted(shared.values()))]
    keys = ", ".join(f"`{key}`" for key in SETTINGS)
    parts += [
        "## Keys of torchart.yaml",
        f"[The file](configuration.md) can set these options: {keys}.",
    ]
    return "\n\n".join(parts) + "\n"


def _commands(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from _commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def _section(name: str, command: Any, shared: set[tuple[str, str]]) -> Iterator[str]:
    description, _, example = command.help.partition("Example: ")
    arguments = command.collect_usage_pieces(command.context_class(command))
    yield f"## {name}"
    yield " ".join(description.split())
    yield f"```\n{' '.join([name, *arguments])}\n{example.strip()}\n```"
    rows = _option_rows(command)
    if own := [row for row in rows if row not in shared]:
        yield _table(own)
    if names := [f"`{row[0].split()[0]}`" for row in rows if row in shared]:
        yield f"It takes these [shared options](#shared-options): {', '.join(names)}."


def _option_rows(command: Any) -> list[tuple[str, str]]:
    context = command.context_class(command)
    options = [param for param in command.params if param.param_type_name == "option"]
    records = filter(None, (option.get_help_record(context) for option in options))
    return [(re.sub(r"^(-\w), (\S+)", r"\2 / \1", names), text) for names, text in records]


def _table(rows: list[tuple[str, str]]) -> str:
    cells = ((f"`{names}`", " ".join(text.split())) for names, text in rows)
    lines = (" | ".join(cell.replace("|", "\\|") for cell in row) for row in cells)
    return "\n".join([_TABLE_HEAD, *(f"| {line} |" for line in lines)])


if __name__ == "__main__":
    print(command_reference(), end="")
