from dataclasses import asdict
from typing import Annotated

from typer import Exit, Option

from torchart.cli import options


def command(
    artifacts_toml: options.ArtifactsToml = None,
    out: options.Tarballs = None,
    julia: Annotated[
        bool, Option("--julia", help="Also install and call each entry in Julia.")
    ] = False,
    gpu: Annotated[
        bool, Option("--gpu", help="Also compute with each CUDA entry on this machine's GPU.")
    ] = False,
    config: options.Config = None,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
    offline: options.Offline = False,
) -> None:
    """Check Artifacts.toml against its tarballs.

    Example: torchart verify --julia
    """
    from torchart.api.checking import verify
    from torchart.cli.output import invoke
    from torchart.core.errors import CheckError

    with invoke(as_json, verbose, offline) as invocation:
        reports = verify(
            artifacts_toml=artifacts_toml,
            out=out,
            julia=julia,
            gpu=gpu,
            config=config,
            context=invocation.context,
        )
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
    if not is_sound:
        raise Exit(CheckError.exit_code)
