from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from torchart.cli.output import Invocation, error_document

if TYPE_CHECKING:
    from torchart.api.checking import AuditReport

_SCHEMA = Path(__file__).parents[1] / "auditing/schema.json"


def _show_schema(wanted: bool) -> None:
    if wanted:
        print(_SCHEMA.read_text("utf-8"), end="", flush=True)
        raise Exit


def command(
    invocation: Invocation,
    paths: Annotated[list[Path], Argument(metavar="PATH...", show_default=False)],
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
    *,
    schema: Annotated[
        bool,
        Option("--schema", callback=_show_schema, is_eager=True, help="Print --json's schema."),
    ] = False,
    **options: Any,
) -> int:
    """Find what would keep a libtorch build from loading.

    Each PATH is a tarball, a zip, a wheel, a folder or a library, whoever made it.

    Example: torchart audit libtorch.zip --triple x86_64-linux-gnu-cxx11
    """
    from torchart.api.checking import audit
    from torchart.core.errors import CheckError, TorchartError

    documents: list[dict[str, object]] = []
    lines: list[str] = []
    exit_code = 0
    for path in paths:
        try:
            report = audit(path, triple=triple, load=load, context=invocation.context, **options)
            document, own = asdict(report), _describe(report)
            exit_code = max(exit_code, 0 if report.ok else CheckError.exit_code)
        except TorchartError as error:
            if len(paths) == 1:
                raise
            document = error_document(error.message, error.remedy, error.exit_code)
            own = [f"error: {error.message}\n  {error.remedy}".rstrip()]
            exit_code = max(exit_code, error.exit_code)
        documents.append({"path": str(path), **document})
        lines += ["", f"{path}:", *own]
    if len(paths) == 1:
        invocation.result(documents[0], lines[2:])
    else:
        invocation.result({"ok": not exit_code, "reports": documents}, lines[1:])
    return exit_code


def _describe(report: "AuditReport") -> list[str]:
    counts = Counter(finding.severity for finding in report.findings)
    return [
        *(f"{each.severity}: {each}\n  {each.fix}".rstrip() for each in report.findings),
        f"Libraries: {len(report.libraries)}. Errors: {counts['error']}. "
        f"Warnings: {counts['warning']}. Load test: {report.load_test}.",
    ]
