"""Commands as a user would type them."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path


def command_line(words: Iterable[str | Path]) -> str:
    """Quote a command for this system's shell."""
    if os.name != "nt":
        return shlex.join(map(str, words))
    return " ".join(map(_for_windows, map(str, words)))


def _for_windows(word: str) -> str:
    """Quote a word so that cmd and PowerShell both keep it whole."""
    if word and not set(word) & set(" \t\"'&|<>^;,(){}"):
        return word
    # Backslashes are special only before a quote.
    return '"' + re.sub(r'(\\*)("|$)', lambda m: m[1] * 2 + '\\"' * len(m[2]), word) + '"'
