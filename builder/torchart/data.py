"""The data files and templates that ship with torchart."""

from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).parent
# Inside the package when installed from a wheel; at the top of a checkout otherwise.
TEMPLATES = (
    PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parents[1] / "templates"
)

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), _LOADER)
