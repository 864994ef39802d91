"""The command line, the manual and the layout agree with each other."""

import os
import pty
import re
import shlex
import subprocess
from contextlib import suppress

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from support.cli import COMMAND
from support.tools import REPOSITORY
from torchart.cli.app import make_app
from torchart.cli.reference import command_reference
from torchart.core.resources import PACKAGE
from torchart.libtorch.catalogue import load_catalogue

pytestmark = pytest.mark.quick

app = make_app()
PAGES = [REPOSITORY / f"{name}.md" for name in ("CHANGELOG", "CONTRIBUTING", "README")]
PAGES += sorted(REPOSITORY.glob("docs/**/*.md"))
MANUAL = "\n".join(page.read_text() for page in PAGES)


def commands(group=None, words=()):
    group = group or get_command(app)
    yield words, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, (*words, name))


@pytest.mark.parametrize(("words", "command"), list(commands()), ids=str)
def test_help_has_an_example_and_every_option(words, command):
    shown = CliRunner().invoke(app, [*words, "--help"]).output
    assert re.search(rf"Example: .*torchart {' '.join(words)}", shown)
    options = [param for param in command.params if param.param_type_name == "option"]
    assert [option.opts for option in options if option.opts[0] not in shown] == []
    assert all(f"  {name} " in shown for name in getattr(command, "commands", {}))


def test_the_reference_is_what_the_command_line_generates():
    page = (REPOSITORY / "docs/reference/commands.md").read_text()
    assert page == command_reference(), "see CONTRIBUTING.md for the command that writes it"
    for words, command in commands():
        if not hasattr(command, "commands"):
            section = page.partition(f"## torchart {' '.join(words)}\n")[2].partition("\n## ")[0]
            options = [each for each in command.params if each.param_type_name == "option"]
            assert [each.name for each in options if f"`{each.opts[0]}" not in section] == []


def test_every_command_in_the_manual_is_one_that_parses():
    blocks = "".join(re.findall(r"(?s)```(?:sh|console)\n(.*?)```", MANUAL))
    lines = re.findall(r"(?m)^(?:\$ |scripts/)?torchart (.*)", blocks)
    assert len(lines) > 40
    for line in lines:
        command, words = get_command(app), shlex.split(line, comments=True)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)


def test_a_guide_fits_on_two_screens():
    lengths = [len(page.read_text().splitlines()) for page in PAGES if page.parent.name == "guides"]
    assert (len(lengths), max(lengths) <= 60) == (10, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = [re.sub(r"[^\w -]", "", h).lower() for h in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_manual_has_every_finding_and_what_is_shown_of_each_platform():
    sources = "".join(
        path.read_text()
        for path in [*(PACKAGE / "auditing/rules").glob("*.py"), PACKAGE / "auditing/load_test.py"]
    )
    codes = set(re.findall(r'(?:Finding\(\s*|code, cause = )"([a-z-]+)"', sources))
    assert len(codes) > 25
    assert [code for code in codes if f"`{code}`" not in MANUAL] == []
    for platform in load_catalogue().platforms:
        assert f"| `{platform.triple}` | {platform.shown} |" in MANUAL


def test_a_terminal_gets_colour_and_times_but_not_under_no_color(tmp_path):
    def in_terminal(**variables):
        ours, theirs = pty.openpty()
        environment = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "CI")}
        environment |= {"TERM": "xterm", **variables}
        command = [*COMMAND, "audit", tmp_path / "empty"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment)
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        os.close(ours)
        return shown

    (tmp_path / "empty").mkdir()
    assert re.search(rb"\x1b\[32m +\d+\.\d s", in_terminal())
    assert in_terminal(NO_COLOR="1") == f"Audit {tmp_path}/empty ...\r\n".encode()
