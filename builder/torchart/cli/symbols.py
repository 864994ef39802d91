"""Show what the wrapper offers on a libtorch.

Example: torchart api report
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from torchart.cli.output import Invocation, table
from torchart.config.settings import SETTINGS

if TYPE_CHECKING:
    from torchart.wrapper.function import WrapperFunction
    from torchart.wrapper.symbols import SymbolChange


_STATUSES = ("direct", "adapted", "unavailable")
_Side = Annotated[str, Argument(metavar="RELEASE|PATH", show_default=False)]


def report(
    invocation: Invocation,
    *,
    everything: Annotated[
        bool, Option("--all", help="Put the aten_* symbols in the table too.")
    ] = False,
    **options: Any,
) -> None:
    """List each symbol as direct, adapted or unavailable.

    Example: torchart api report --api torch_c_api
    """
    from torchart.api.inspecting import symbols

    version, plan = symbols(invocation.context, **options)
    counts = Counter(operator.status for operator in plan.interface_operators)
    shown = plan.operators if everything else plan.interface_operators
    rows = [(operator.symbol, operator.status, operator.detail) for operator in shown]
    rows += [(f"aten::{name}", "unavailable", why) for name, why in plan.unexported.items()]
    document = {
        "api": plan.interface.name,
        "torch_version": version,
        "counts": {status: counts[status] for status in _STATUSES},
        "schemas": len(plan.schemas),
        "symbols": [_described(operator) for operator in plan.operators],
        "unexported": dict(plan.unexported),
    }
    totals = ", ".join(f"{counts[status]} {status}" for status in _STATUSES)
    summary = (
        f"{plan.interface.name} on libtorch {version}: {totals}; "
        f"aten_* symbols for {len(plan.aten_operators)} of {len(plan.schemas)} schemas."
    )
    invocation.result(document, [*table([("Symbol", "Status", "Detail"), *rows]), "", summary])


def diff(
    invocation: Invocation,
    before: _Side,
    after: _Side,
    *,
    everything: Annotated[
        bool, Option("--all", help="After the summary, list every operator that differs.")
    ] = False,
    **options: Any,
) -> None:
    """Show what changes between two releases or paths.

    Example: torchart api diff 2.7.1 2.13.0
    """
    from torchart.api.inspecting import compare_symbols

    old_version, new_version, found = compare_symbols(before, after, invocation.context, **options)
    api = options["api"] or SETTINGS["api"].default
    document = {
        "api": api,
        "before": old_version,
        "after": new_version,
        "added": [schema.text for schema in found.added],
        "removed": [schema.text for schema in found.removed],
        "changed": [{"before": a.text, "after": b.text} for a, b in found.changed],
        "symbols": [
            {
                "symbol": change.after.symbol,
                "called_by_torch_jl": change.called_by_torch_jl,
                "before": _described(change.before),
                "after": _described(change.after),
            }
            for change in found.symbols
        ],
    }
    operators = [("added", schema.text) for schema in found.added]
    operators += [("removed", schema.text) for schema in found.removed]
    for first, second in found.changed:
        operators += [("changed", first.text), ("     to", second.text)]
    symbols = [
        (c.after.symbol, c.before.status, c.after.status, "yes" if c.called_by_torch_jl else "")
        for c in found.symbols
    ]
    lines = [
        *_for_torch_jl(found.symbols, new_version),
        f"From {old_version} to {new_version}: {len(found.added)} operators added, "
        f"{len(found.removed)} removed, {len(found.changed)} changed; "
        f"{len(found.symbols)} symbols of {api} touched.",
    ]
    if everything and symbols:
        lines += ["", *table([("Symbol", old_version, new_version, "Torch.jl calls it"), *symbols])]
    if operators:
        listed = ["", *table([("Change", "Operator"), *operators])]
        lines += listed if everything else ["--all lists them."]
    invocation.result(document, lines)


def _for_torch_jl(changes: Sequence["SymbolChange"], release: str) -> Iterator[str]:
    lost = [each for each in changes if each.after.reason and not each.before.reason]
    called = [each for each in changes if each.called_by_torch_jl]
    if broken := [each.after.symbol for each in lost if each.called_by_torch_jl]:
        yield f"Torch.jl calls symbols that no longer work on {release}: {', '.join(broken)}."
    else:
        yield f"No symbol that Torch.jl calls stops working on {release}."
    if called:
        yield "Of those that it calls, these have another operator behind them:"
        yield from (f"  {each.after.symbol}: {each.after.detail}" for each in called)
    if others := [each.after.symbol for each in lost if not each.called_by_torch_jl]:
        yield f"It declares, but does not call, these that no longer work: {', '.join(others)}."


def _described(operator: "WrapperFunction") -> dict[str, str]:
    return {"symbol": operator.symbol, "status": operator.status, "detail": operator.detail}
