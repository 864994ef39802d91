"""What is declared about an option. `--help` reads this, so it imports next to nothing."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, Literal, NamedTuple

# A location is a path or a URL, and a program is a path or a name to look for on PATH.
Kind = Literal[
    "text", "list", "switch", "number", "path", "paths", "location", "locations", "program"
]


class Option(NamedTuple):
    """`commands` are those that take it, and `help_in` has its help where that differs.

    `shown` is what the help says of the default, if that is more than `default`. `parse` is a
    function, or its name as `module:function` where importing it would slow down `--help`.
    """

    help: str
    commands: str
    group: str = ""
    metavar: str | None = None
    kind: Kind = "text"
    choices: tuple[str, ...] = ()
    default: Any = None
    shown: str = ""
    parse: Callable[[Any], Any] | str | None = None
    flags: str = ""
    help_in: Mapping[str, str] = {}
    name_in: Mapping[str, str] = {}

    def help_for(self, command: str) -> str:
        shown = self.shown or self.default
        usual = f"{self.help}  [default: {shown}]" if shown else self.help
        return _entry_for(command, self.help_in) or usual

    def name_for(self, command: str, usual: str) -> str:
        return _entry_for(command, self.name_in) or usual

    def field(self) -> Any:
        return field(default=None, metadata={"option": self})


def _entry_for(command: str, table: Mapping[str, str]) -> str | None:
    return next((text for commands, text in table.items() if command in commands.split()), None)
