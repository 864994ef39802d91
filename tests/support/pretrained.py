"""Real pretrained models from Hugging Face. The benchmark runs this file, to have the same."""

import sys
from pathlib import Path

from support.libtorch import pytorch_site, run_pytorch
from support.tools import TOOLS, made_once, run


def _install(site):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", site]
    run(*pip, "transformers~=5.0", "pillow")
    # With their dependencies, these would bring a PyTorch for CUDA.
    run(*pip, "--no-deps", "timm~=1.0", "torchvision==0.28.0")


def pretrained_models():
    """The folder that docs/pretrained/export.py has run in, with PyTorch's results."""

    def export(folder):
        site = made_once(TOOLS / f"transformers-{sys.implementation.cache_tag}", _install)
        folder.mkdir(exist_ok=True)
        run_pytorch(Path(__file__).with_name("pretrained_reference.py"), folder, more_path=[site])

    return made_once(TOOLS / "pretrained", export)


if __name__ == "__main__":
    print(pretrained_models(), pytorch_site(), sep="\n")
