from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from torchart.cli import options

_SCHEMA = Path(__file__).parents[1] / "checks/schema.json"


def _show_schema(wanted: bool) -> None:
    if wanted:
        print(_SCHEMA.read_text("utf-8"), end="")
        raise Exit


def command(
    path: Annotated[Path, Argument(metavar="PATH", show_default=False)],
    triple: Annotated[
        str | None,
        Option(
            "--triple",
            metavar="TRIPLE",
            help="The platform that it is meant for.  [default: its manifest's, or its name's]",
        ),
    ] = None,
    load: Annotated[
        bool, Option("--load", help="Also load it in a child process, which runs its code.")
    ] = False,
    max_asset_size: options.MaxAssetSize = None,
    schema: Annotated[
        bool,
        Option("--schema", callback=_show_schema, is_eager=True, help="Print --json's schema."),
    ] = False,
    as_json: options.Json = False,
    verbose: options.Verbose = False,
) -> None:
    """Find what would keep a libtorch build from loading.

    PATH is a tarball, a zip, a wheel, a folder or a library, whoever made it.

    Example: torchart audit libtorch.zip --triple x86_64-linux-gnu-cxx11
    """
    from torchart.checks.load_test import LoadTest, load_subject
    from torchart.checks.opening import open_subject
    from torchart.checks.rules import audit
    from torchart.cli.invocation import invoke
    from torchart.core.errors import CheckError
    from torchart.core.finding import errors_among
    from torchart.core.sizes import parse_size
    from torchart.core.triple import Triple

    with invoke(as_json, verbose) as invocation, invocation.context.cache.workspace() as scratch:
        context, meant_for = invocation.context, None if triple is None else Triple.parse(triple)
        with context.progress.step(f"Audit {path}"):
            subject = open_subject(path, scratch / "unpacked")
            limit = subject.size_limit if max_asset_size is None else parse_size(max_asset_size)
            subject = replace(subject, triple=meant_for or subject.triple, size_limit=limit)
            findings = audit(subject)
            trial = load_subject(subject, scratch, context) if load else LoadTest("not run", [])
        findings += trial.findings
        errors = errors_among(findings)
        document = {
            "ok": not errors,
            "kind": subject.kind,
            "triple": str(subject.triple) if subject.triple else None,
            "libraries": [binary.name for binary in subject.binaries],
            "load_test": trial.state,
            "findings": [asdict(finding) for finding in findings],
        }
        lines = [f"{f.severity}: {f}\n  {f.fix}".rstrip() for f in findings]
        warnings = sum(finding.severity == "warning" for finding in findings)
        lines.append(
            f"Libraries: {len(subject.binaries)}. Errors: {len(errors)}. Warnings: {warnings}. "
            f"Load test: {trial.state}."
        )
        invocation.result(document, lines)
    if errors:
        raise Exit(CheckError.exit_code)
