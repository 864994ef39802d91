"""What holds for any input of our own readers. Each says whether the input was accepted.

`python -m support.properties READER [libFuzzer options]` has atheris search for an exception.
"""

import io
import json
import sys
from contextlib import suppress


def schemas(data):
    from torchart.core.errors import InputError
    from torchart.wrapper.aten import functions_for_schemas
    from torchart.wrapper.schemas import parse_schema, read_schemas

    text = data.decode(errors="replace")
    with suppress(InputError):
        read_schemas('// {"schema"' + text)
    try:
        (schema,) = read_schemas(f"// {json.dumps({'schema': text})}")
    except InputError:
        return False
    assert parse_schema(f"aten::{schema.text}") == schema
    for binding in functions_for_schemas([schema])[0]:
        assert all(map(str.isidentifier, [binding.symbol, *binding.c_names])), binding
    return True


def triples(data):
    from torchart.core.errors import InputError
    from torchart.core.triple import Triple

    try:
        triple = Triple.parse(data.decode(errors="replace"))
    except InputError:
        return False
    assert Triple.parse(str(triple)) == triple == Triple.from_tags(triple.tags)
    assert triple.matches(triple)
    # It goes into the name of a file.
    assert (str(triple).isprintable(), "/" in str(triple)) == (True, False)
    return True


def architectures(data):
    from torchart.core.errors import InputError
    from torchart.core.gpu import Architectures

    try:
        parsed = Architectures.parse(data.decode(errors="replace"))
    except InputError:
        return False
    assert Architectures.parse(parsed.torch_list()).gpus == parsed.gpus != []
    return True


def fatbins(data):
    from torchart.binary.fatbin.read import FatbinError, find_containers, read_containers

    found, is_whole = list(find_containers(io.BytesIO(data), 0, len(data))), False
    with suppress(FatbinError):
        found += read_containers(io.BytesIO(data), 0, len(data))
        is_whole = True
    for container in found:
        assert all(0 < entry.size <= len(data) - entry.offset for entry in container.entries)
    return is_whole


ENTRY = bytes.fromhex("02000101400000000800000000000000").ljust(28, b"\0") + b"\x5a"
SAMPLES = {
    schemas: [
        b"aten::add_.Tensor(Tensor(a!) self, Tensor other, *, Scalar alpha=1) -> Tensor(a!)",
        b'aten::f(SymInt[2] size=[1,1], str mode="a,b", Tensor?[] at) -> (Tensor x, int[] y)',
    ],
    triples: [b"amd64-pc-linux-gnu-gcc8-cxx11-libstdcxx26-cuda+12.8", b"arm64-apple-darwin20.1"],
    architectures: [b"8.6;9.0a+PTX", b"sm_86,compute_120f 100-real"],
    fatbins: [bytes.fromhex("50ed55ba010010004800000000000000") + ENTRY.ljust(72, b"\0")],
}

if __name__ == "__main__":
    import tempfile
    from pathlib import Path

    import atheris

    reader = globals()[sys.argv.pop(1)]
    with atheris.instrument_imports(include=["torchart"]):
        assert all(map(reader, SAMPLES[reader]))
    corpus = Path(tempfile.mkdtemp())
    for number, sample in enumerate(SAMPLES[reader]):
        (corpus / str(number)).write_bytes(sample)
    atheris.Setup([*sys.argv, str(corpus)], reader)
    atheris.Fuzz()
