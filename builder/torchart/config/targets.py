"""What to build: the flags, over a target's settings, over those of the whole file."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from torchart.artifact.artifacts_toml import default_path
from torchart.artifact.bind import Destination
from torchart.config.file import Config
from torchart.config.job import Job
from torchart.config.settings import OPTIONAL_LIBRARIES, SETTINGS, Settings
from torchart.core.errors import InputError
from torchart.core.triple import Triple
from torchart.core.variant import CPU, Variant
from torchart.libtorch.request import Request


@dataclass(frozen=True)
class Target:
    job: Job
    destination: Destination
    source_url: str | None = None

    def __str__(self) -> str:
        request = self.job.request
        return f"{request.triple} {request.variant or request.location}"


_NO_DEFAULTS = Settings()


def one_target(config: Config, flags: Settings, defaults: Settings = _NO_DEFAULTS) -> Target:
    """Return the flags' target, with the settings of the file's one for that platform, if any.

    `defaults` are the command's own, which hold where neither of them says otherwise.
    """
    top = Settings.parse(config.settings)
    given = _merged(top, flags)
    wanted = _request(given)
    matching = [
        own
        for own in _matching(config, given.triple or Triple.host(), wanted.variant)
        if _request(own).variant == wanted.variant
    ]
    if not matching:
        return _target(top, flags, defaults)
    own = max(matching, key=lambda own: _request(own).triple == wanted.triple)
    triple = _request(own).triple.with_tags(**wanted.triple.tags)
    return _target(own, replace(flags, triple=triple), defaults)


def all_targets(config: Config, flags: Settings, defaults: Settings = _NO_DEFAULTS) -> list[Target]:
    """Return the file's targets. The flags for the triple and the variant choose among them."""
    if not config.targets:
        raise InputError(
            f"{config.path} has no targets." if config.path else "There is no torchart.yaml.",
            "`torchart init` writes one with a target.",
        )
    overrides = replace(flags, triple=None, variant=None)
    matching = _matching(config, flags.triple, flags.variant)
    if not matching:
        raise InputError(f"No target of {config.path} has that triple and variant.", "Add one.")
    return [_target(own, overrides, defaults, is_matrix=True) for own in matching]


def destination_for(
    config: Config, out: str | Path | None, artifacts_toml: str | Path | None
) -> Destination:
    places = {key: config.settings.get(key) for key in ("out", "artifacts_toml", "url_base")}
    flags = Settings.parse({"out": out, "artifacts_toml": artifacts_toml})
    return _destination(flags.over(Settings.parse(places)))


def _matching(config: Config, triple: Triple | None, variant: Variant | None) -> list[Settings]:
    """Return the settings of each target that fits. None, or a tag left out, fits all."""
    top = Settings.parse(config.settings)
    targets = (Settings.parse(own).over(top) for own in config.targets)
    return [
        own
        for own, request in ((own, _request(own)) for own in targets)
        if (triple is None or request.triple.matches(triple)) and variant in (None, request.variant)
    ]


def _merged(from_file: Settings, flags: Settings) -> Settings:
    # What the file says of one source does not hold for the one that a flag names instead.
    is_other_release = flags.torch_version not in (None, from_file.torch_version)
    if flags.libtorch is not None or flags.source or is_other_release:
        from_file = replace(from_file, libtorch=None, sha256=None, source_url=None)
    if flags.libtorch is not None:
        from_file = replace(from_file, source=None, torch_version=None)
    # Likewise --split stands for its own interface, and --api doeye_caml for Torch alone.
    if flags.split:
        from_file = replace(from_file, api=None)
    if flags.api == "doeye_caml":
        from_file = replace(from_file, split=None)
    return flags.over(from_file)


def _request(given: Settings) -> Request:
    return Request.of(
        given.triple, given.torch_version, given.variant, given.source, given.libtorch, given.sha256
    )


def _destination(settings: Settings) -> Destination:
    toml = settings.artifacts_toml or default_path()
    return Destination(settings.out or Path(SETTINGS["out"].default), toml, settings.url_base)


def _target(
    from_file: Settings, flags: Settings, defaults: Settings, is_matrix: bool = False
) -> Target:
    settings = _merged(from_file, flags)
    settings = settings.over(
        replace(defaults, torch_version=None) if settings.libtorch else defaults
    )
    if settings.cuda_libs == "jll":
        settings = settings.over(Settings(cuda_omit=OPTIONAL_LIBRARIES))
    request = _request(settings)
    # What the file, or the flags of a whole matrix, say of CUDA is for the CUDA targets.
    of_cuda = settings if request.variant != CPU else Settings() if is_matrix else flags
    worked_out: dict[str, Any] = {
        "api": settings.api_or_default,
        "bundle_cuda": settings.cuda_libs != "system",
        "cuda_jlls": settings.cuda_libs == "jll",
        "cuda_paths": of_cuda.cuda_path or (),
        "cuda_arch": of_cuda.cuda_arch,
    }
    # Every other field of a job is the setting of its name.
    given = {each.name: getattr(settings, each.name, None) for each in fields(Job)} | worked_out
    job = Job(request, **{key: value for key, value in given.items() if value is not None})
    return Target(job, _destination(settings), settings.source_url)
