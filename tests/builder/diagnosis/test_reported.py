"""Logs as people have reported them, each with its causes."""

import pytest

from support.logs import REPORTED, candidates
from torchart.diagnosis.causes import diagnose

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    ("expected", "output"), [(key, log) for key, logs in REPORTED.items() for log in logs]
)
def test_reported_messages(expected, output):
    coloured = "".join(f"\x1b[31m{line}\x1b[0m\r\n" for line in output.splitlines())
    assert candidates(f"-- Configuring\n{coloured}") == expected.split()
    assert all(found.decide for found in diagnose(output) if found.alternatives)
