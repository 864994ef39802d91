"""The command line, the manual and the layout agree with each other."""

import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from support.cli import COMMAND
from support.tools import REPOSITORY
from torchart.cli.app import app
from torchart.core.resources import PACKAGE
from torchart.libtorch.catalogue import load_catalogue

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def commands(group=None, words=()):
    group = group or get_command(app)
    yield words, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, (*words, name))


@pytest.mark.parametrize(("words", "command"), list(commands()), ids=str)
def test_help_has_an_example_and_the_manual_has_every_option(words, command):
    shown = CliRunner().invoke(app, [*words, "--help"]).output
    assert re.search(rf"Example: .*torchart {' '.join(words)}", shown)
    options = [param for param in command.params if param.param_type_name == "option"]
    for option in options:
        assert option.opts[0] in shown
        assert any(name in MANUAL for name in (*option.opts, *option.secondary_opts)), option.opts
    assert all(f"  {name} " in shown for name in getattr(command, "commands", {}))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([\w./]*)(?:#([\w-]+))?\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = [re.sub(r"[^\w -]", "", h).lower() for h in re.findall(r"(?m)^#+ (.*)", text)]
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_manual_has_every_finding_and_what_is_shown_of_each_platform():
    sources = "".join(
        path.read_text()
        for path in [*(PACKAGE / "checks/rules").glob("*.py"), PACKAGE / "checks/load_test.py"]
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
