"""The fatbin reader and the pruner, on containers made here and then damaged at random."""

import io
import random
import struct
from contextlib import suppress

import pytest

from support.gpu_libraries import JETSON_CASES, JETSON_CODE
from torchart.binary.fatbin import read as fatbin
from torchart.binary.fatbin.read import FatbinError, find_containers, read_containers
from torchart.core.errors import InputError
from torchart.core.gpu import Architectures, Code, best_for
from torchart.core.variant import Variant
from torchart.libraries.nvidia.rules import nvcc_warning

pytestmark = pytest.mark.quick

KINDS, FLAGS = {"ptx": 1, "cubin": 2, "lto": 8}, {"": 0x11, "a": 0x100011, "f": 0x200011}


def container(choose):
    codes = [
        Code(choose.choice([*KINDS]), choose.choice([75, 90, 120]), choose.choice([*FLAGS]))
        for _ in range(choose.randint(0, 4))
    ]
    body = b""
    for code in codes:
        header_size, payload = (
            choose.choice([64, 80, 144]),
            choose.randbytes(8 * choose.randint(0, 30)),
        )
        fields = (
            KINDS[code.kind],
            0x101,
            header_size,
            len(payload),
            code.number,
            FLAGS[code.feature_set],
        )
        body += struct.pack("<HHIQ12xI8xQ", *fields).ljust(header_size, b"\0") + payload
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body, codes


def codes_in(containers):
    return [[entry.code for entry in found.entries] for found in containers]


@pytest.mark.parametrize("seed", range(20))
def test_containers_are_read_in_a_section_and_found_among_data(seed, monkeypatch):
    choose = random.Random(seed)
    made = [container(choose) for _ in range(8)]
    expected = [codes for _, codes in made]
    section = b"".join(content + bytes(8 * choose.randint(0, 20)) for content, _ in made)
    assert codes_in(read_containers(io.BytesIO(section), 0, len(section))) == expected

    monkeypatch.setattr(fatbin, "CHUNK_SIZE", choose.randint(8, 300))
    decoy = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 1 << 40)
    data = b"".join(
        choose.randbytes(choose.randint(0, 99)) + decoy + content for content, _ in made
    )
    assert codes_in(find_containers(io.BytesIO(data), 0, len(data))) == expected


def test_damage_gives_an_error_or_entries_that_lie_inside_the_section():
    choose, refused = random.Random(0), 0
    for _ in range(3000):
        section = bytearray(b"".join(container(choose)[0] for _ in range(3)))
        for _ in range(choose.randint(1, 12)):
            section[choose.randrange(len(section))] = choose.choice([0, 1, 0x80, 0xFF])
        claimed = len(section)
        stream = io.BytesIO(section[: choose.choice([claimed, choose.randrange(claimed)])])
        found = list(find_containers(stream, 0, len(stream.getvalue())))
        try:
            found += read_containers(stream, 0, claimed)
        except FatbinError:
            refused += 1
        assert all(0 < e.size <= claimed - e.offset for c in found for e in c.entries)
    assert 1000 < refused < 3000


@pytest.mark.parametrize(
    ("gpu", "runnable"),
    [
        (75, ""),
        (86, "sm_80 sm_86 compute_80"),
        (89, "sm_80 sm_86 compute_80"),
        (90, "sm_90a compute_80 compute_90a"),
        (103, "sm_100f compute_80 compute_100f"),
        (120, "compute_80"),
    ],
)
def test_which_code_a_gpu_runs(gpu, runnable):
    codes = [Code("cubin", *c) for c in ((80, ""), (86, ""), (90, "a"), (100, "f"))]
    codes += [Code("ptx", *c) for c in ((80, ""), (90, "a"), (100, "f"))]
    assert " ".join(str(code) for code in codes if code.runs_on(gpu)) == runnable
    best = {75: "None", 86: "sm_86", 89: "sm_86", 90: "sm_90a", 103: "sm_100f", 120: "compute_80"}
    assert str(best_for(gpu, codes)) == best[gpu]


@pytest.mark.parametrize(
    "text",
    [
        "8.6;9.0+PTX",
        "8.6 9.0 + ptx;",
        " SM_86, sm_90,compute_90",
        "90-virtual;90-real;86",
        "sm86 90+PTX",
    ],
)
def test_architecture_lists_as_people_write_them(text):
    parsed = Architectures.parse(text)
    assert (parsed.torch_list(), parsed.cmake_list()) == ("8.6;9.0+PTX", "86-real;90")
    assert parsed.gencode_flags().split() == [
        "-gencode=arch=compute_86,code=sm_86",
        "-gencode=arch=compute_90,code=sm_90",
        "-gencode=arch=compute_90,code=compute_90",
    ]


def test_three_digit_architectures_and_variants():
    assert Architectures.parse("sm_120a,10.0f,103").torch_list() == "10.0f;10.3;12.0a"


@pytest.mark.parametrize("text", ["", "9", "12", "Ampere", "8,6", "9.0b", "8.6.1", "all"])
def test_what_is_no_architecture(text):
    with pytest.raises(InputError, match="not a GPU architecture"):
        Architectures.parse(text)


def test_any_text_is_refused_or_survives_the_round_trip():
    choose, accepted = random.Random(0), 0
    words = [*"0189.;, af+", "sm_", "PTX", "8.6", "90", "12.0"]
    for _ in range(5000):
        with suppress(InputError):
            parsed = Architectures.parse("".join(choose.choices(words, k=choose.randint(1, 4))))
            accepted += 1
            assert Architectures.parse(parsed.torch_list()) == parsed
    assert accepted > 100


@pytest.mark.parametrize(
    ("gpu", "variant", "warning"),
    [
        (70, "cu130", "has dropped 7.0"),
        (70, "cu128", "deprecates 7.0"),
        (50, "cu118", "deprecates 5.0"),
        (120, "cu126", "does not know 12.0"),
        (50, "cu121", ""),
        (90, "cu130", ""),
    ],
)
def test_nvcc_warnings(gpu, variant, warning):
    given = nvcc_warning(gpu, Variant.parse(variant))
    assert warning in given if warning else given is None


@pytest.mark.parametrize(("cuda", "gpu", "runnable"), JETSON_CASES)
def test_a_jetson_shares_no_binary_code_with_other_gpus(cuda, gpu, runnable):
    assert [n for n in JETSON_CODE if Code("cubin", n).runs_on(gpu, cuda)] == runnable
    assert Code("ptx", 50).runs_on(gpu, cuda)
