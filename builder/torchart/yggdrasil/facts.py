"""The facts of facts.yaml, and those that a checkout of Yggdrasil knows better."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from torchart.core.files import read_text
from torchart.core.resources import load_yaml

RECIPE = "build_tarballs.jl"


@cache
def facts() -> Any:
    return load_yaml(Path(__file__).with_name("facts.yaml"))


def assigned_version(name: str, recipe: str) -> str | None:
    """Return the version that a recipe's text gives a variable."""
    found = re.search(rf'(?m)^{name} = v"(\d+\.\d+\.\d+)"', recipe)
    return found[1] if found else None


def registered_versions(jll: str, root: Path) -> list[str]:
    """Return the versions of a JLL that a recipe can build against, the checkout's own first."""
    recipes = sorted(root.glob(f"C/CUDA/{jll.removesuffix('_jll')}@*/{RECIPE}"))
    own = (assigned_version("version", read_text(path)) for path in recipes)
    return [*filter(None, own), *facts()["versions"].get(jll, ())]
