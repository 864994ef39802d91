import codecs
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit

from torchart.cli import options

if TYPE_CHECKING:
    from torchart.cli.invocation import Invocation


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
    from torchart.cli.invocation import invoke
    from torchart.core.errors import CheckError

    with invoke(as_json, verbose) as invocation:
        succeeded = _explain(log, invocation) if log else _examine(toolchain, invocation)
    if not succeeded:
        raise Exit(CheckError.exit_code)


def _examine(toolchain: str | None, invocation: "Invocation") -> bool:
    from torchart.checks.doctor import abilities, check_machine
    from torchart.cli.invocation import table

    checks = list(check_machine(toolchain, invocation.context))
    targets = list(abilities(toolchain, invocation.context))
    is_sound = all(check.state != "fault" for check in checks)
    rows = [(t.triple, "yes" if t.can_build else "no", t.detail) for t in targets]
    invocation.result(
        {"ok": is_sound, "checks": [*map(asdict, checks)], "triples": [*map(asdict, targets)]},
        [
            *table([(check.name, check.state, check.detail) for check in checks]),
            "",
            *table([("Triple", "Builds here", ""), *rows]),
        ],
    )
    return is_sound


def _explain(log: Path, invocation: "Invocation") -> bool:
    from torchart.host.diagnosis import diagnose

    content = sys.stdin.buffer.read() if str(log) == "-" else log.read_bytes()
    # PowerShell's > writes UTF-16.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    found = diagnose(content.decode("utf-16" if is_wide else "utf-8-sig", "replace"))
    blocks = [
        f"line {each.line}: {each.evidence}\n  Cause: {each.cause} [{each.code}]\n"
        f"  Remedy: {each.remedy}"
        for each in found
    ]
    unknown = "torchart knows no failure in this output. `torchart audit` may find the cause."
    keys = ("code", "cause", "remedy", "line", "evidence")
    described = [{key: getattr(each, key) for key in keys} for each in found]
    invocation.result({"diagnoses": described}, ["\n\n".join(blocks) or unknown])
    return bool(found)
