"""Reading torchart.yaml. Every value is taken as the text that was typed, so 2.10 is never 2.1."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from torchart.config.settings import SETTINGS
from torchart.core.errors import InputError
from torchart.core.files import expand_home
from torchart.core.urls import is_url

CONFIG_FORMAT = "1"
DEFAULT_CONFIG = Path("torchart.yaml")

_KEYS = tuple(SETTINGS)
_MOST_MERGES = 50
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Config:
    """A torchart.yaml as it was typed. A command parses only the settings that it needs."""

    path: Path | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    targets: tuple[Mapping[str, Any], ...] = ()

    @classmethod
    def load(cls, chosen: Path | None) -> "Config":
        path = chosen or default_config()
        if not path.is_file():
            if chosen:
                raise InputError(f"There is no file {path}.", "`torchart init` writes one.")
            return cls()
        try:
            root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        except yaml.YAMLError as error:
            reason = " ".join(str(error).replace('in "<byte string>", ', "").split())
            raise InputError(f"{path} is not valid YAML: {reason}", "Mend it.") from error
        except RecursionError as error:
            raise InputError(f"{path} is nested too deeply to be read.", "Mend it.") from error
        reader = _Reader(path)
        nodes = reader.mapping(root, (*_KEYS, "format", "targets")) if root else {}
        if "format" in nodes and (found := reader.text(nodes.pop("format"))) != CONFIG_FORMAT:
            raise InputError(
                f"{path} has the format {found}, not {CONFIG_FORMAT}.", "Upgrade torchart."
            )
        targets = reader.items(nodes.pop("targets")) if "targets" in nodes else []
        return cls(
            path,
            reader.settings(nodes),
            tuple(reader.settings(reader.mapping(target, _KEYS)) for target in targets),
        )

    @property
    def lock_path(self) -> Path | None:
        return self.path.with_name("torchart.lock") if self.path else None


def default_config() -> Path:
    """Return the settings file of the current folder, under either of its usual names."""
    other = DEFAULT_CONFIG.with_suffix(".yml")
    return other if other.is_file() and not DEFAULT_CONFIG.is_file() else DEFAULT_CONFIG


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        # Each is read once, however often it is merged. None stands for one that is being read.
        self._mappings: dict[tuple[yaml.Node, tuple[str, ...]], dict[str, yaml.Node] | None] = {}

    def mapping(self, node: yaml.Node, known: tuple[str, ...]) -> dict[str, yaml.Node]:
        if (node, known) not in self._mappings:
            if [*self._mappings.values()].count(None) > _MOST_MERGES:
                raise self._fault(node, f"merges go more than {_MOST_MERGES} deep", "Use fewer.")
            self._mappings[node, known] = None
            self._mappings[node, known] = self._merged(node, known)
        if (pairs := self._mappings[node, known]) is None:
            raise self._fault(node, "this mapping merges itself", "Remove the `<<` that does so.")
        return dict(pairs)

    def _merged(self, node: yaml.Node, known: tuple[str, ...]) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            raise self._fault(node, "expected `key: value` pairs", "Write, say, `variant: cpu`.")
        merged: dict[str, yaml.Node] = {}
        own: dict[str, yaml.Node] = {}
        for key_node, value in node.value:
            key = self.text(key_node).replace("-", "_")
            if key == "<<":
                for other in reversed(self.items(value)):
                    merged |= self.mapping(other, known)
            elif key not in known:
                (nearest,) = get_close_matches(key.lower(), known, 1, cutoff=0)
                raise self._fault(key_node, f"unknown key {key!r}", f"Did you mean {nearest!r}?")
            elif key in own:
                raise self._fault(key_node, f"{key} is given twice", "Remove one.")
            else:
                own[key] = value
        return {
            key: value for key, value in (merged | own).items() if not value.tag.endswith(":null")
        }

    def settings(self, nodes: Mapping[str, yaml.Node]) -> dict[str, Any]:
        return {key: self._value(key, node) for key, node in nodes.items()}

    def items(self, node: yaml.Node) -> list[yaml.Node]:
        return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]

    def text(self, node: yaml.Node) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._fault(node, "expected one value", "For several, add targets.")
        return str(node.value).strip()

    def _value(self, key: str, node: yaml.Node) -> Any:
        kind = SETTINGS[key].kind
        if kind == "list":
            return ";".join(map(self.text, self.items(node)))
        if kind in ("paths", "locations"):
            return [self._location(self.text(item)) for item in self.items(node)]
        text, allowed = self.text(node), _TRUTHS if kind == "switch" else SETTINGS[key].choices
        if allowed and text.lower() not in allowed:
            raise self._fault(
                node, f"{key} cannot be {text!r}", f"Use one of {', '.join(allowed)}."
            )
        if allowed:
            return _TRUTHS[text.lower()] if kind == "switch" else text.lower()
        # A bare prefix is looked for on PATH.
        is_file = kind == "program" and ("/" in text or text.endswith(".cmake"))
        return self._location(text) if is_file or kind in ("path", "location") else text

    def _location(self, text: str) -> str:
        """Return a URL as it is, and a path as it counts from the file's own folder."""
        return text if is_url(text) else str(self._path.parent / expand_home(text))

    def _fault(self, node: yaml.Node, what: str, remedy: str) -> InputError:
        return InputError(f"{self._path}, line {node.start_mark.line + 1}: {what}.", remedy)
