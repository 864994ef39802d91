"""The platforms of a recipe: its targets, their CPU twins, and Yggdrasil's tags for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from torchart.config.job import Job
from torchart.config.targets import Target
from torchart.core.errors import Faults, InputError
from torchart.core.triple import Triple
from torchart.core.variant import CPU
from torchart.host.context import Context
from torchart.libtorch.request import SourceKind
from torchart.libtorch.succession import machine_of
from torchart.pipeline.plan import BuildPlan, plan_only
from torchart.platforms import system_of

# Before it, Yggdrasil tells ARM servers from Jetsons. PyTorch's builds are for the servers.
_UNIFIED_ARM = 13


@dataclass(frozen=True)
class PlannedTarget:
    """A target with its libtorch probed, and its platform as Yggdrasil tags it.

    `plan` has libtorch, the wrapper and the operators together, even where the recipes are a pair.
    """

    plan: BuildPlan
    triple: Triple
    source_url: str | None
    is_split: bool

    @property
    def is_compiled(self) -> bool:
        return system_of(self.triple).is_compiled_by_recipes

    @property
    def job(self) -> Job:
        return self.plan.inputs.job

    @property
    def machine(self) -> Triple:
        return machine_of(self.triple)

    @property
    def cuda(self) -> tuple[int, int] | None:
        return self.plan.libtorch.variant.cuda


def plan_targets(targets: Sequence[Target], context: Context) -> list[PlannedTarget]:
    """Plan the targets and the CPU twins that they lack, in an order that is not the user's."""
    planned = []
    with Faults() as faults:
        for target in targets:
            with faults.noted():
                planned.append(_planned(target.job, target.source_url, context))
    _require_one_kind(planned)
    for each in list(planned):
        # Without a cuda+none build, a machine that has no GPU would get nothing.
        if not any(other.machine == each.machine and not other.cuda for other in planned):
            planned.append(_cpu_twin(each, context))
    with_cuda = {each.machine for each in planned if each.cuda}
    planned = [
        each if each.machine in with_cuda else replace(each, triple=each.machine)
        for each in planned
    ]
    triples = [each.triple for each in planned]
    if twice := next((triple for triple in triples if triples.count(triple) > 1), None):
        raise InputError(f"Two targets are for {twice}.", "Remove one.")
    return sorted(
        planned, key=lambda e: (e.triple.os, str(e.machine), e.cuda or (0, 0), str(e.triple))
    )


def _planned(job: Job, source_url: str | None, context: Context) -> PlannedTarget:
    if job.wrapper and job.operators:
        raise InputError(
            "A recipe compiles --operators with the generated wrapper, which --wrapper replaces.",
            "Put the operators' sources into the folder of --wrapper.",
        )
    plan = plan_only(replace(job, split=False), context)
    triple, cuda = plan.triple, plan.libtorch.variant.cuda
    has_kinds = triple.arch == "aarch64" and cuda is not None and cuda[0] < _UNIFIED_ARM
    kind = triple.tags.get("cuda_platform", "sbsa") if has_kinds else None
    return PlannedTarget(plan, triple.with_tags(cuda_platform=kind), source_url, job.split)


def _cpu_twin(target: PlannedTarget, context: Context) -> PlannedTarget:
    request, libtorch = target.job.request, target.plan.libtorch
    context.progress.notice(f"Adding the CPU twin of {libtorch} for {target.machine}.")
    twin = replace(
        request,
        triple=target.machine,
        version=libtorch.version,
        variant=CPU,
        source=SourceKind.AUTO if request.location else request.source,
        location=None,
        sha256=None,
    )
    folder_url = target.source_url if (target.source_url or "").endswith("/") else None
    job = replace(target.job, request=twin, cuda_arch=None, split=target.is_split)
    return _planned(job, folder_url, context)


def _require_one_kind(planned: Sequence[PlannedTarget]) -> None:
    kinds: dict[str, set[object]] = {
        "interface": {each.job.api for each in planned},
        "release": {each.plan.libtorch.version for each in planned},
        "value of split": {each.is_split for each in planned},
        "--wrapper": {each.job.wrapper and each.job.wrapper.resolve() for each in planned},
        "--cuda-omit": {",".join(each.job.cuda_omit) or "none" for each in planned if each.cuda},
    }
    for name, values in kinds.items():
        if len(values) > 1:
            found = " and ".join(sorted(map(str, values)))
            raise InputError(
                f"A recipe has one {name}, but the targets have {found}.",
                "Give that setting once, at the top of torchart.yaml.",
            )
