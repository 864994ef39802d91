"""What a pull request tells its reviewer."""

from collections.abc import Mapping
from typing import Any

from torchart.binary.min_versions import highest_floors
from torchart.core.errors import TorchartError
from torchart.core.resources import render
from torchart.host.context import Context
from torchart.libraries.nvidia.jlls import admits
from torchart.pipeline.plan import BuildPlan
from torchart.pipeline.symbols import symbol_table_for, version_or_location
from torchart.wrapper.symbols import compare
from torchart.yggdrasil.losses import EarlierRecipe
from torchart.yggdrasil.plan import RecipePlan
from torchart.yggdrasil.sources import omission_of

_NO_OPERATORS: dict[str, object] = {"plan": None, "changes": None, "lost_symbols": []}


def pull_request(
    plan: RecipePlan,
    values: Mapping[str, Any],
    earlier: EarlierRecipe | None,
    since: str | None,
    context: Context,
) -> bytes:
    builds, before = plan.builds, earlier.version if earlier else None
    components = {each.key: each for build in builds for each in build.components}
    licenses = {n: text for each in plan.targets for n, text in each.plan.licenses.files.items()}
    has_wrapper, project = values["has_wrapper"], plan.targets[0].plan
    return render(
        "markdown/pull_request.md.j2",
        compatible=before and admits(before, values["version"]) and before,
        components=[(each, each.has_text_in(licenses)) for each in components.values()],
        has_static_mkl="mkl" in components
        and not any("mkl" in name for build in builds for name in build.libraries),
        is_repackaged_already=bool(earlier and earlier.is_torcharts),
        frameworks=sorted({name for build in builds for name in build.frameworks}),
        from_host=sorted({name for build in builds for name in build.from_host}),
        floors=highest_floors(build.floors for build in builds),
        omitted=omission_of(plan.targets).by_package,
        **values,
        **(_operator_changes(project, since, earlier, context) if has_wrapper else _NO_OPERATORS),
    )


def _operator_changes(
    project: BuildPlan, since: str | None, earlier: EarlierRecipe | None, context: Context
) -> dict[str, object]:
    """Return the values of the template's section on operators."""
    plan, previous = project.wrapper.plan, earlier.release if earlier else None
    values = _NO_OPERATORS | {"plan": plan}
    old = since or (previous if previous != str(project.libtorch.version) else None)
    if plan is None or old is None:
        return values
    try:
        version, before = symbol_table_for(plan.interface.name, *version_or_location(old), context)
    except TorchartError as error:
        if since:
            raise
        context.progress.notice(f"The operator changes since {old} are left out. {error.message}")
        # At the most, these are lost.
        return values | {"lost_symbols": [e.symbol for e in plan.interface_operators if e.reason]}
    changes = compare(before, plan)
    lost = [e.after.symbol for e in changes.symbols if e.after.reason and not e.before.reason]
    return values | {"since": version, "changes": changes, "lost_symbols": lost}
