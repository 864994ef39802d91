import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from torchart.cli import options

if TYPE_CHECKING:
    from torchart.cli.output import Invocation

_STATES = {"note": "ok", "warning": "absent", "error": "fault"}


def command(
    log: Annotated[Path | None, Argument(metavar="[LOG]", show_default=False)] = None,
    toolchain: options.Toolchain = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Check this machine, or explain a failure's output.

    LOG is a file with the output of a failed build or load, or - for standard input.

    Example: julia -e 'using Torch' 2>&1 | torchart doctor -
    """
    from torchart.cli.output import invoke
    from torchart.core.errors import CheckError

    with invoke(as_json, verbose) as invocation:
        succeeded = _explain(log, invocation) if log else _examine(toolchain, invocation)
    if not succeeded:
        raise Exit(CheckError.exit_code)


def _examine(toolchain: str | None, invocation: "Invocation") -> bool:
    from torchart.api.checking import examine_machine
    from torchart.cli.output import table

    report = examine_machine(toolchain, invocation.context)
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
    invocation.result(
        document, [*table(checks), "", *table([("Triple", "Builds here", ""), *rows])]
    )
    return report.ok


def _explain(log: Path, invocation: "Invocation") -> bool:
    from torchart.api.checking import explain_log
    from torchart.core.errors import InputError

    if str(log) == "-" and sys.stdin is None:
        raise InputError("Standard input is closed.", "Pipe the output in, or name its file.")
    found = explain_log(sys.stdin.buffer.read() if str(log) == "-" else log.read_bytes())
    blocks = [
        "\n  ".join([f"line {each.line}: {each.evidence}", *each.explanation]) for each in found
    ]
    unknown = "torchart knows no failure in this output. `torchart audit` may find the cause."
    keys = ("code", "cause", "remedy", "line", "evidence", "decide")
    described = [
        {key: getattr(each, key) for key in keys} | {"alternatives": asdict(each)["alternatives"]}
        for each in found
    ]
    invocation.result({"diagnoses": described}, ["\n\n".join(blocks) or unknown])
    return bool(found)
