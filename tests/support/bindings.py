"""Runs the checks of tests/julia/bindings on a build."""

import re

from support.tools import REPOSITORY, julia, run_julia


def check(client, series, depot, folder, *parts, options=()):
    (bindings,) = (client.prefix / "share/julia").iterdir()
    header, script = client.prefix / f"include/{client.api}.h", "tests/julia/bindings/run.jl"
    arguments = (REPOSITORY / script, bindings, header, folder, *parts)
    output = run_julia(julia(series), depot, "-t2", *options, *arguments)
    assert re.findall(r"(?m)^(\w+) +\| +\d", output) == list(parts)
    return output
