"""Progress when the output is piped."""

import time

import pytest

from torchart.cli.terminal import TerminalProgress

pytestmark = pytest.mark.quick


def test_a_long_step_shows_that_it_is_alive_until_it_ends(monkeypatch, capsys):
    monkeypatch.setattr("torchart.cli.terminal.SECONDS_BETWEEN_SIGNS", 0.02)
    progress = TerminalProgress(verbose=False)

    def said():
        time.sleep(0.2)
        capsys.readouterr()
        time.sleep(0.5)
        return {line.partition(" s: ")[2] for line in capsys.readouterr().err.splitlines()}

    with progress.step("Fetch"):
        with progress.transfer("a.zip", None, 1_000_000) as advance:
            advance(2_000_000)
            assert said() == {"a.zip, at 3.0 MB"}
        assert said() == {"Fetch"}
    assert said() == set()
