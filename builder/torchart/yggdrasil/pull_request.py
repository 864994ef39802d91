"""What a pull request tells its reviewer of the changes since the last recipe."""

from torchart.core.errors import TorchartError
from torchart.host.context import Context
from torchart.pipeline.plan import BuildPlan
from torchart.pipeline.symbols import symbol_table_for, version_or_location
from torchart.wrapper.symbols import compare
from torchart.yggdrasil.losses import EarlierRecipe


def operator_changes(
    project: BuildPlan, since: str | None, earlier: EarlierRecipe | None, context: Context
) -> dict[str, object]:
    """Return the values of the template's section on operators."""
    plan, previous = project.wrapper.plan, earlier.release if earlier else None
    values: dict[str, object] = {"plan": plan, "changes": None, "lost_symbols": []}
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
