"""Reported logs by their causes, and what `doctor` takes to be the causes of a log."""

from pathlib import Path

from torchart.core.resources import load_yaml
from torchart.diagnosis.causes import diagnose

REPORTED = load_yaml(Path(__file__).with_name("reported_logs.yaml"))


def candidates(output):
    return [each.code for found in diagnose(output) for each in (found, *found.alternatives)]
