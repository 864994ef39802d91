"""Help in groups, as plain text. Typer's own groups need rich, which would double its time."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

from torchart.cli.command import flags_of
from torchart.cli.output import error_document, print_json
from torchart.config.settings import OPTIONS
from torchart.core.errors import InputError

COMMANDS = {
    "Building": "install uninstall build fetch generate list init cache",
    "Checking": "verify audit doctor api",
    "CUDA": "archs prune",
    "Releasing": "update jll bindings recipe workflow merge publish register",
}
# Fewer are easier to read as one list.
_FEWEST_TO_GROUP = 9


class Group(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rows = {name: (name, each.get_short_help_str(80)) for name, each in self.commands.items()}
        _write_groups(formatter, rows, COMMANDS, "Commands")


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Report a wrong option as JSON too, if that was asked for."""
        wants_json = "--json" in args
        try:
            return super().parse_args(ctx, args)
        except Exception as error:
            # Typer does not export the class of these errors.
            if wants_json and hasattr(error, "format_message"):
                remedy = f"See `{ctx.command_path} --help`."
                print_json(error_document(error.format_message(), remedy, InputError.exit_code))
            raise

    def format_options(self, ctx: Any, formatter: Any) -> None:
        options = (param for param in self.get_params(ctx) if param.param_type_name == "option")
        rows = {option.opts[0]: row for option in options if (row := option.get_help_record(ctx))}
        _write_groups(
            formatter, rows, _option_groups() if len(rows) >= _FEWEST_TO_GROUP else {}, "Options"
        )


def _option_groups() -> dict[str, str]:
    groups = {option.group: "" for option in OPTIONS.values() if option.group}
    for key, option in OPTIONS.items():
        for name in (key, *option.name_in.values()) if option.group else ():
            groups[option.group] += f" {flags_of(name, option)[0].partition('/')[0]}"
    return groups | {"Running": f"{groups['Running']} --help -h"}


def _write_groups(
    formatter: Any, rows: dict[str, tuple[str, str]], groups: dict[str, str], others: str
) -> None:
    grouped = " ".join(groups.values()).split()
    sections = {others: [name for name in rows if name not in grouped]}
    sections |= {title: names.split() for title, names in groups.items()}
    for title, names in sections.items():
        if present := [rows[name] for name in names if name in rows]:
            with formatter.section(title):
                formatter.write_dl(present)
