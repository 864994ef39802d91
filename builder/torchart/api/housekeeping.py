"""The catalogue, a first torchart.yaml, and the cache."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from torchart.config.file import Config, default_config
from torchart.config.job import Job
from torchart.config.settings import Settings
from torchart.config.targets import all_targets
from torchart.config.updating import with_release
from torchart.core.changes import change
from torchart.core.errors import InputError
from torchart.core.files import require_new, write_atomically
from torchart.core.resources import render
from torchart.host.cache_usage import Part, clean, usage
from torchart.host.context import Context
from torchart.host.ignoring import LEFT_BY_BUILDS, gitignore_with
from torchart.host.pip import newest_version
from torchart.libtorch.catalogue import Catalogue, load_catalogue
from torchart.libtorch.request import Request, parse_version
from torchart.libtorch.succession import is_still_built, successors
from torchart.yggdrasil.predecessor import Predecessor


@dataclass(frozen=True)
class CacheReport:
    """The cache's folder and its sizes in bytes, after any cleaning."""

    path: Path
    size: int
    freed: int
    parts: list[Part]


@dataclass(frozen=True)
class WrittenConfig:
    """`gone` are the earlier package's platforms for which PyTorch does not build this release."""

    path: Path
    torch_version: str
    targets: list[str]
    gone: list[str]


@dataclass(frozen=True)
class Update:
    config: Path
    before: str
    after: str
    changed: bool


def known_releases() -> Catalogue:
    return load_catalogue()


def write_config(
    variants: Sequence[str],
    config: Path | None,
    force: bool,
    earlier: Path | None = None,
    **options: str | bool | None,
) -> WrittenConfig:
    """Write a torchart.yaml for each variant, or for the platforms of an `earlier` package."""
    # Left empty, as by a script whose variable is not set, they say nothing.
    options |= {key: options.get(key) or None for key in ("cuda_arch", "url_base")}
    each = [Settings.parse({**options, "variant": variant}) for variant in variants or ["cpu"]]
    requests = [Request.of(own.triple, own.torch_version, own.variant) for own in each]
    given, releases = each[0], [request.release() for request in requests]
    version, before = releases[0].version, Predecessor.read(earlier) if earlier else Predecessor([])
    targets = [(requests[0].triple, release.variant) for release in releases]
    if earlier:
        targets = [
            (machine, variant)
            for machine, variant in successors(before.platforms, version)
            if machine.matches(given.triple or machine)
            and (not variants or variant in (release.variant for release in releases))
        ]
        if not targets:
            raise InputError(
                f"libtorch {version} leaves no target of {earlier}.", "Leave out --from."
            )
    split = bool(given.split or (earlier and not given.api))
    job = Job(requests[0], replace(given, split=split).api_or_default, split=split)
    has_cuda = any(variant.cuda for _, variant in targets)
    could_add_cuda = releases[0].platform.has_cuda and not (has_cuda or earlier)
    text = render(
        "yaml/torchart.yaml.j2",
        version=str(version),
        api=job.api,
        split=job.split,
        targets=dict.fromkeys((str(machine), variant) for machine, variant in targets),
        suggestion=load_catalogue().series_of(version).pypi_variant if could_add_cuda else None,
        url_base=given.url_base,
        compression=given.compression,
        cuda_arch=given.cuda_arch and given.cuda_arch.torch_list(),
        has_headers=before.has_headers,
        uses_cuda_jlls=before.uses_cuda_jlls and has_cuda,
    )
    path = config or default_config()
    require_new(path, text, force)
    ignoring = gitignore_with(LEFT_BY_BUILDS, Path())
    change({path: text} | ({Path(".gitignore"): ignoring} if ignoring else {}))
    gone = [str(triple) for triple in before.platforms if not is_still_built(triple, version)]
    listed = [*dict.fromkeys(f"{machine} {variant}" for machine, variant in targets)]
    return WrittenConfig(path, str(version), listed, gone)


def update_config(config: Path | None, to: str | None, context: Context) -> Update:
    """Move torchart.yaml to the newest release, or to `to`."""
    settings = Config.load(config or default_config())
    assert settings.path
    if any(
        "libtorch" in each or "sha256" in each for each in (settings.settings, *settings.targets)
    ):
        raise InputError(
            f"{settings.path} names an archive, which would stay at its release.",
            "Change its libtorch and sha256 by hand, or remove them.",
        )
    before = Settings.parse(settings.settings).torch_version or load_catalogue().default_version
    after = parse_version(to) if to else max(before, newest_version("torch", context))
    if after != before:
        for target in (
            all_targets(settings, Settings(torch_version=after)) if settings.targets else ()
        ):
            try:
                target.job.request.release()
            except InputError as error:
                context.progress.warn(f"{error.message} {error.remedy}")
        write_atomically(settings.path.resolve(), with_release(settings.path, after))
    return Update(settings.path.absolute(), str(before), str(after), after != before)


def measure_cache(cleans: bool, keep_downloads: bool, context: Context) -> CacheReport:
    before = parts = usage(context.cache)
    if cleans:
        clean(context.cache, keep_downloads)
        parts = usage(context.cache)
    total = sum(part.size for part in parts)
    freed = max(sum(part.size for part in before) - total, 0)
    return CacheReport(context.cache.root, total, freed, parts)
