import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from torchart.cli.output import Invocation, table

_STATES = {"note": "ok", "warning": "absent", "error": "fault"}


def command(
    invocation: Invocation,
    log: Annotated[Path | None, Argument(metavar="[LOG]", show_default=False)] = None,
    cross: Annotated[
        bool, Option("--cross", help="Also list what this machine can build for others.")
    ] = False,
    **options: Any,
) -> int:
    """Check this machine, or explain a failure's output.

    LOG is a file with the output of a failed build or load, or - for standard input.

    Example: julia -e 'using Torch' 2>&1 | torchart doctor -
    """
    from torchart.core.errors import CheckError

    succeeded = _explain(log, invocation) if log else _examine(invocation, cross, **options)
    return 0 if succeeded else CheckError.exit_code


def _examine(invocation: Invocation, cross: bool, toolchain: str | None) -> bool:
    from torchart.api.checking import examine_machine

    lists_all = cross or invocation.as_json or toolchain not in (None, "pinned")
    report = examine_machine(toolchain, invocation.context, lists_all)
    checks = [
        (each.code, _STATES[each.severity], " ".join(f"{each.cause} {each.fix}".split()))
        for each in report.checks
    ]
    rows = [(t.triple, "yes" if t.can_build else "no", t.detail) for t in report.triples]
    document = {
        "ok": report.ok,
        "checks": [{"name": name, "state": state, "detail": text} for name, state, text in checks],
        "triples": [*map(asdict, report.triples)],
    }
    lines = [*table(checks), "", *table([("Triple", "Builds here", ""), *rows])]
    more = [] if lists_all else ["", "`torchart doctor --cross` lists the other platforms too."]
    invocation.result(document, [*lines, *more])
    return report.ok


def _explain(log: Path, invocation: Invocation) -> bool:
    from torchart.api.checking import explain_log
    from torchart.core.errors import InputError

    if str(log) == "-" and sys.stdin is None:
        raise InputError("Standard input is closed.", "Pipe the output in, or name its file.")
    found = explain_log(sys.stdin.buffer.read() if str(log) == "-" else log.read_bytes())
    blocks = [
        "\n  ".join([f"line {each.line}: {each.evidence}", *each.explanation]) for each in found
    ]
    unknown = "torchart knows no failure of libtorch or CUDA in this output."
    keys = ("code", "cause", "remedy", "line", "evidence", "decide")
    described = [
        {key: getattr(each, key) for key in keys} | {"alternatives": asdict(each)["alternatives"]}
        for each in found
    ]
    invocation.result({"diagnoses": described}, ["\n\n".join(blocks) or unknown])
    return bool(found)
