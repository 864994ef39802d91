"""What to build: the flags, over a target's settings, over those of the whole file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torchart.artifact.artifacts_toml import default_path
from torchart.artifact.bind import Destination
from torchart.config.file import Config
from torchart.config.job import Job
from torchart.core.errors import InputError
from torchart.core.gpu import Architectures
from torchart.core.sizes import ASSET_LIMIT, parse_size
from torchart.core.urls import public_base
from torchart.core.variant import CPU
from torchart.libtorch.request import Request

Settings = Mapping[str, Any]
_OF_ONE_SOURCE = ("libtorch", "sha256", "source_url")


@dataclass(frozen=True)
class Target:
    job: Job
    destination: Destination
    source_url: str | None = None

    def __str__(self) -> str:
        request = self.job.request
        return f"{request.triple} {request.variant or request.location}"


def one_target(config: Config, flags: Settings) -> Target:
    """With the settings of the file's target for the same triple and variant, if it has one."""
    plain = _target(config.settings, flags)
    wanted = (plain.job.request.triple, plain.job.request.variant)
    for settings in config.targets:
        request = _target({**config.settings, **settings}, {}).job.request
        if (request.triple, request.variant) == wanted:
            return _target({**config.settings, **settings}, flags)
    return plain


def all_targets(config: Config, flags: Settings) -> list[Target]:
    """The flags for the triple and the variant choose among the targets."""
    if not config.targets:
        raise InputError(
            f"{config.path} has no targets." if config.path else "There is no torchart.yaml.",
            "`torchart init` writes one with a target.",
        )
    triple, variant = flags.get("triple"), flags.get("variant")
    chosen = Request.parse(triple, variant=variant)
    overrides = {key: value for key, value in flags.items() if key not in ("triple", "variant")}
    targets = [
        _target({**config.settings, **own}, overrides, is_matrix=True) for own in config.targets
    ]
    targets = [
        target
        for target in targets
        if (triple is None or target.job.request.triple.matches(chosen.triple))
        and (variant is None or target.job.request.variant == chosen.variant)
    ]
    if not targets:
        raise InputError(f"No target of {config.path} has that triple and variant.", "Add one.")
    return targets


def destination_for(config: Config, out: Path | None, artifacts_toml: Path | None) -> Destination:
    return _destination(
        {**config.settings, **_given({"out": out, "artifacts_toml": artifacts_toml})}
    )


def _destination(settings: Settings) -> Destination:
    toml, base = settings.get("artifacts_toml"), settings.get("url_base")
    return Destination(
        Path(settings.get("out") or "artifacts"),
        Path(toml) if toml else default_path(),
        None if base is None else public_base(base),
    )


def _given(flags: Settings) -> dict[str, Any]:
    return {
        key: getattr(value, "value", value) for key, value in flags.items() if value is not None
    }


def _target(from_file: Settings, flags: Settings, is_matrix: bool = False) -> Target:
    flags = _given(flags)
    # What the file says of one source does not hold for the one that a flag names instead.
    dropped = [*_OF_ONE_SOURCE, "source", "torch_version"] if "libtorch" in flags else []
    if "source" in flags or flags.get("torch_version") not in (
        None,
        from_file.get("torch_version"),
    ):
        dropped += _OF_ONE_SOURCE
    # Likewise --split stands for its own interface, and --api doeye_caml for Torch alone.
    if flags.get("split"):
        dropped.append("api")
    if flags.get("api") == "doeye_caml":
        dropped.append("split")
    settings = {key: value for key, value in from_file.items() if key not in dropped} | flags
    split = settings.get("split", False)
    request = Request.parse(
        triple=settings.get("triple"),
        version=settings.get("torch_version"),
        variant=settings.get("variant"),
        source=settings.get("source", "auto"),
        location=settings.get("libtorch"),
        sha256=settings.get("sha256"),
    )
    architectures, size = settings.get("cuda_arch"), settings.get("max_asset_size")
    job = Job(
        request=request,
        api=settings.get("api", "torch_c_api" if split else "doeye_caml"),
        wrapper=Path(settings["wrapper"]) if "wrapper" in settings else None,
        license=settings.get("license"),
        strip=settings.get("strip", True),
        with_headers=settings.get("with_headers", False),
        bundle_cuda=settings.get("cuda_libs", "bundle") == "bundle",
        cuda_paths=tuple(map(Path, settings.get("cuda_path", ()))),
        cuda_arch=None if architectures is None else Architectures.parse(architectures),
        max_asset_size=ASSET_LIMIT if size is None else parse_size(size),
        toolchain=settings.get("toolchain"),
        split=split,
    )
    # Architectures given for a whole matrix are for its CUDA targets.
    if request.variant == CPU and (is_matrix or "cuda_arch" not in flags):
        job = replace(job, cuda_arch=None)
    return Target(job, _destination(settings), settings.get("source_url"))
