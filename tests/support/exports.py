"""What PyTorch writes for the tests. It is kept until one of the scripts that write it changes."""

import hashlib
import shutil
from pathlib import Path

from support.libtorch import pytorch_site
from support.tools import TOOLS, made_once

SUPPORT = Path(__file__).parent
SCRIPTS = ("pytorch/*.py", "make_*.py", "oracle.py", "libtorch.py", "operators.py", "pretrained.py")


def exported(name, write, to, *inputs):
    """Copy into `to` what `write` puts into a folder. `inputs` are texts that it depends on."""
    scripts = sorted(path for pattern in SCRIPTS for path in SUPPORT.glob(pattern))
    texts = [pytorch_site().name, *inputs, *(path.read_text() for path in scripts)]
    digest = hashlib.sha256("".join(texts).encode()).hexdigest()[:16]

    def make(folder):
        for earlier in folder.parent.glob(f"{name}-*/.complete"):
            shutil.rmtree(earlier.parent)
        folder.mkdir()
        write(folder)

    shutil.copytree(made_once(TOOLS / "exports" / f"{name}-{digest}", make), to, dirs_exist_ok=True)
    return to
