"""Running torchart as a user does."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.forking import can_fork, run_forked

COMMAND = (sys.executable, "-m", "torchart")


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def torchart(*arguments, expect=0, command=COMMAND, cwd=None, **environment):
    """`expect` is an exit code, or several. A variable set to None is removed."""
    merged = {k: str(v) for k, v in (os.environ | environment).items() if v is not None}
    words = [str(word) for word in (*command, *arguments)]
    if can_fork(words, merged):
        done = run_forked(words, merged, cwd)
    else:
        options = {"capture_output": True, "text": True, "env": merged, "cwd": cwd}
        done = subprocess.run(words, **options, check=False)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode in (expect if isinstance(expect, tuple) else [expect]), (
        done.stdout + done.stderr
    )
    return Done(done.returncode, done.stdout, done.stderr)


def findings(path, *options):
    """The codes of an audit that passes, beside the floors, and the state of its load test."""
    report = torchart("audit", path, *options, "--json").json
    return {finding["code"] for finding in report["findings"]} - {"floors"}, report["load_test"]


def is_running(pid):
    try:
        status = Path(f"/proc/{pid}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):  # The second, if it ends while being read.
        return False
    return status.rpartition(")")[2].split()[0] not in ("Z", "X")
