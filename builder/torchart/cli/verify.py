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
    from torchart.checks.verify import verify
    from torchart.cli.invocation import invoke
    from torchart.config.file import Config
    from torchart.config.targets import destination_for
    from torchart.core.errors import CheckError

    with invoke(as_json, verbose, offline) as invocation:
        where = destination_for(Config.load(config), out, artifacts_toml)
        verdicts = verify(where.artifacts_toml, where.out, julia, gpu, invocation.context)
        lines = []
        for verdict in verdicts:
            state = "FAILED" if verdict.findings else "ok"
            lines.append(f"{state:6}  {verdict.entry.name} {verdict.entry.triple}")
            lines += [f"        {finding} {finding.fix}" for finding in verdict.findings]
            lines += [f"        {text}" for text in verdict.trials.values() if text != "failed"]
        entries = [
            {
                "name": verdict.entry.name,
                "triple": str(verdict.entry.triple),
                "findings": [asdict(finding) for finding in verdict.findings],
                "julia": verdict.trials.get("julia"),
                "gpu": verdict.trials.get("gpu"),
            }
            for verdict in verdicts
        ]
        is_sound = not any(verdict.findings for verdict in verdicts)
        invocation.result({"ok": is_sound, "entries": entries}, lines)
    if not is_sound:
        raise Exit(CheckError.exit_code)
