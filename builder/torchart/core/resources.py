"""The data files and templates that ship with torchart."""

import json
import shlex
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from torchart.core.sizes import megabytes

PACKAGE = Path(__file__).parents[1]
# A wheel has these folders inside the package, and a checkout at its top.
_SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
JULIA, RUNTIME, TEMPLATES = (_SHIPPED / name for name in ("julia", "runtime", "templates"))
BINDINGS, LICENSE = JULIA / "TorchBindings", RUNTIME / "LICENSE"

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), _LOADER)


if TYPE_CHECKING:
    from jinja2 import Environment


def _c_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def julia_string(text: str) -> str:
    return _c_string(text).replace("$", "\\$")


def _actions_string(text: str) -> str:
    """Quote text for a workflow. GitHub Actions expands ${{ even inside quotes."""
    return _c_string(text.replace("${{", "${{ '${{' }}"))


@cache
def _environment() -> "Environment":
    # Slow to import, and a build that comes from the cache generates nothing.
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        c_string=_c_string,
        julia_string=julia_string,
        yaml_string=_c_string,
        actions_string=_actions_string,
        megabytes=megabytes,
        shell_word=shlex.quote,
    )
    return environment


def render(template: str, **values: object) -> bytes:
    return _environment().get_template(template).render(values).encode()
