"""Refusing what can be refused before a download of gigabytes."""

from torchart.context import Context
from torchart.job import Job
from torchart.libtorch.licenses import read_license
from torchart.wrapper.custom import CustomSources
from torchart.wrapper.schemas import require_schemas_in


def check_job(job: Job, context: Context) -> None:
    if job.wrapper:
        CustomSources.read(job.wrapper)
    elif job.request.version:
        require_schemas_in(job.request.version.release)
    if job.license is not None:
        read_license(job.license, context)
    if job.request.location is None:
        job.request.release()
