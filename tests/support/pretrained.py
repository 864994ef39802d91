"""Real pretrained models from Hugging Face. The benchmark runs this file, to have the same."""

import shutil
import sys
from functools import partial
from pathlib import Path

from support.exports import exported
from support.libtorch import pytorch_site, run_pytorch
from support.operators import torchvision
from support.tools import REPOSITORY, TOOLS, made_once, run


def _install(site):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site]
    run(*pip, "transformers~=5.0", "pillow")
    # With its dependencies, it would bring a PyTorch for CUDA. pip's torchvision holds some too.
    run(*pip, "--no-deps", "timm~=1.0")
    for folder in torchvision().parent.glob("torchvision*"):
        shutil.copytree(folder, site / folder.name, ignore=shutil.ignore_patterns("*.so"))


def transformers_site():
    return made_once(TOOLS / f"transformers-{sys.implementation.cache_tag}", _install)


def run_script(name, *arguments):
    """One of those in support/pytorch."""
    script = Path(__file__).with_name("pytorch") / f"{name}.py"
    return run_pytorch(script, *arguments, more_path=[transformers_site()])


def model_files(folder):
    """Small programs, checkpoints and training runs, with PyTorch's results."""
    guide = (REPOSITORY / "docs/guides/train-a-scientific-model.md").read_text()
    return exported("files", partial(run_script, "all_files"), folder, guide)


def architectures(folder):
    return exported("architectures", partial(run_script, "architectures"), folder)


def pretrained_models():
    """The folder that docs/pretrained/export.py has run in, with PyTorch's results."""

    def export(folder):
        folder.mkdir()
        run_script("pretrained", folder)

    return made_once(TOOLS / "pretrained-exported", export)


if __name__ == "__main__":
    print(pretrained_models(), pytorch_site(), transformers_site(), sep="\n")
