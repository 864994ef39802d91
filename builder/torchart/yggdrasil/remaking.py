"""The settings and the command that make a recipe again, from what it holds and fetches."""

from collections.abc import Sequence
from typing import Any

import yaml

from torchart.config.file import CONFIG_FORMAT
from torchart.core.shell import command_line
from torchart.yggdrasil.builds import RecipeBuild
from torchart.yggdrasil.targets import PlannedTarget

SETTINGS_FILE = "torchart.yaml"
_HEADER = "# The settings that the recipe was made with. Its first lines have the command.\n"


def settings_file(
    targets: Sequence[PlannedTarget], builds: Sequence[RecipeBuild], below: str
) -> bytes:
    """Return the file, for the folder of the recipe that has libtorch. Its sources are `below`."""
    job, inputs, is_split = targets[0].job, targets[0].plan.inputs, targets[0].is_split
    of_wrapper = "../TorchCAPI/" * is_split + below
    omitted = next((target.job.cuda_omit for target in targets if target.cuda), None)
    sources = [of_wrapper + each.folder for each in inputs.operators.sources]
    settings: dict[str, Any] = {
        "format": int(CONFIG_FORMAT),
        "api": job.api,
        "split": is_split,
        "license": f"{below}licenses",
        "wrapper": job.wrapper and f"{of_wrapper}wrapper",
        "cuda_omit": None if omitted is None else ",".join(omitted) or "none",
    }
    settings["targets"] = [
        _given(
            {
                "triple": str(target.machine),
                "libtorch": build.url,
                "sha256": build.sha256,
                "source_url": build.url,
                "operators": [*sources, *(wheel.url for wheel in build.wheels)],
            }
        )
        for target, build in zip(targets, builds, strict=True)
    ]
    return (_HEADER + yaml.safe_dump(_given(settings), sort_keys=False)).encode()


def remaking_command(name: str, jll_version: str | None, clone: str | None) -> str:
    """`name` is that of the recipe with libtorch. A `clone` is taken to lie beside Yggdrasil."""
    folder = f"../{clone}/{name}" if clone else f"{name[0]}/{name}"
    words = ["torchart", "recipe", "--config", f"{folder}/{SETTINGS_FILE}", "--out", ".", "--force"]
    words += ["--wrapper-repo", f"../{clone}"] if clone else []
    return command_line([*words, *(["--jll-version", jll_version] if jll_version else [])])


def _given(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if value}
