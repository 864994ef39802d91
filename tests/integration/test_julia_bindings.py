import pytest

from support.tools import REPOSITORY, julia, run_julia


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    """Shared, so that each Julia compiles the bindings once."""
    return tmp_path_factory.mktemp("depot")


@pytest.mark.parametrize(("fixture", "series"), [("doeye", "1.12"), ("c_api", "1.6")])
def test_bindings(request, fixture, series, depot, modules):
    client = request.getfixturevalue(fixture)
    (bindings,) = (client.prefix / "share/julia").iterdir()
    header, script = client.prefix / f"include/{client.api}.h", "tests/support/bindings_test.jl"
    output = run_julia(julia(series), depot, "-t2", REPOSITORY / script, bindings, header, modules)
    assert "Pass" in output


def test_the_documented_example(doeye, depot, modules):
    example = REPOSITORY / "docs/example.jl"
    output = run_julia(julia("1.12"), depot, example, doeye.prefix, modules / "affine.pt")
    assert output == "xor: [0, 1, 1, 0]\nmodule: [13.0, 27.0]\n"
