from dataclasses import asdict
from typing import Annotated, Any

from typer import Option

from torchart.cli.output import Invocation


def command(
    invocation: Invocation,
    julia: Annotated[
        bool, Option("--julia", help="Also install and call each entry in Julia.")
    ] = False,
    gpu: Annotated[
        bool, Option("--gpu", help="Also compute with each CUDA entry on this machine's GPU.")
    ] = False,
    **options: Any,
) -> int:
    """Check Artifacts.toml against its tarballs.

    Example: torchart verify --julia
    """
    from torchart.api.checking import verify
    from torchart.core.errors import CheckError

    reports = verify(julia=julia, gpu=gpu, context=invocation.context, **options)
    lines = []
    for report in reports:
        state = "FAILED" if report.findings else "ok"
        lines.append(f"{state:6}  {report.entry.name} {report.entry.triple}")
        lines += [f"        {finding} {finding.fix}" for finding in report.findings]
        lines += [f"        {text}" for text in report.trials.values() if text != "failed"]
    entries = [
        {
            "name": report.entry.name,
            "triple": str(report.entry.triple),
            "findings": [asdict(finding) for finding in report.findings],
            "julia": report.trials.get("julia"),
            "gpu": report.trials.get("gpu"),
        }
        for report in reports
    ]
    is_sound = not any(report.findings for report in reports)
    invocation.result({"ok": is_sound, "entries": entries}, lines)
    return 0 if is_sound else CheckError.exit_code
