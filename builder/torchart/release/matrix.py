"""Building several targets, going on past those that fail."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from torchart.context import Context
from torchart.errors import TorchartError, as_torchart_error
from torchart.pipeline import Built, build
from torchart.release.targets import Target


@dataclass(frozen=True)
class Attempt:
    target: Target
    outcome: Built | TorchartError


def build_all(targets: Iterable[Target], context: Context) -> Iterator[Attempt]:
    for target in targets:
        context.progress.notice(f"Building {target}.")
        try:
            yield Attempt(target, build(target.job, target.destination, context))
        except (TorchartError, OSError) as error:
            failure = as_torchart_error(error)
            context.progress.warn(f"{target} failed. {failure.message}\n{failure.remedy}".strip())
            yield Attempt(target, failure)
