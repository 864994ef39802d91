"""`archs` and `prune`, on small libraries from nvcc."""

import random
import sys
from collections import Counter

import pytest
from elftools.elf.elffile import ELFFile

from support.cli import torchart
from support.gpu_libraries import compile_gpu_library, cubin_hashes, listed_by_cuobjdump
from support.miniature import compile_library, zip_of
from support.tools import run
from torchart.binary.fatbin.inventory import take_inventory
from torchart.binary.fatbin.prune import prune
from torchart.core.errors import InputError

pytestmark = pytest.mark.large

COMMON = "sm_75 sm_80 sm_86 sm_90 compute_90"
SOURCES = {"a": COMMON, "b": f"{COMMON} sm_100f", "tuned": "sm_90a sm_100a", "c": COMMON}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libtorch") / "lib"
    folder.mkdir()
    (folder.parent / "build-version").write_text("2.8.0+cu128")
    return compile_gpu_library(folder / "libsmall.so", SOURCES)


def counts(path):
    listed = torchart("archs", path, "--json").json["libraries"]
    return {code: facts["entries"] for found in listed for code, facts in found["code"].items()}


def loads(path):
    """The library registers its containers with the CUDA runtime as it loads."""
    script = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).answer_a())"
    return run(sys.executable, "-c", script, path.absolute()) == "42\n"


def test_counts_agree_with_cuobjdump(library):
    ours = counts(library)
    assert ours["sm_100f"] == ours["sm_90a"] == 1
    plain = Counter()
    for code, count in ours.items():
        plain[code.removesuffix("f")] += count
    assert plain == listed_by_cuobjdump(library)


def test_a_folder_a_zip_and_a_dll_give_the_same(library, tmp_path):
    (tmp_path / "small.dll").write_bytes(b"MZ" + library.read_bytes()[4:])
    zipped = zip_of(library.parents[1], tmp_path / "small.zip")
    assert counts(library) == counts(library.parents[1]) == counts(zipped) == counts("small.dll")


def test_formats_name_what_most_kernels_are_built_for(library):
    assert torchart("archs", library, "--format", "torch").out == "7.5;8.0;8.6;9.0+PTX\n"
    assert torchart("archs", library, "--format", "cmake").out == "75-real;80-real;86-real;90\n"
    flags = torchart("archs", library, "--format", "gencode").out.split()
    assert flags[-1] == "-gencode=arch=compute_90,code=compute_90"


def test_whether_a_gpu_can_run_it_and_by_which_code(library):
    assert "3 of 4 containers  sm_86" in torchart("archs", library, "--gpu", "8.9").out
    assert "compute_90" in torchart("archs", library, "--gpu", "12.0").out
    refused = torchart("archs", library, "--gpu", "7.0", expect=1)
    assert "7.0 cannot run it" in refused.out
    assert "The nvcc of CUDA 12.8 deprecates 7.0" in refused.err


def test_pruning_keeps_all_that_the_gpus_can_run_and_shrinks_the_file(library, tmp_path):
    before, out = library.read_bytes(), tmp_path / "pruned.so"
    done = torchart("prune", library, "--cuda-arch", "8.9", "--out", out, "--json")
    assert "have not been run" in done.err
    assert library.read_bytes() == before
    assert done.json["kept_in_place"] is None
    assert out.stat().st_size < len(before) - 100_000
    kept = listed_by_cuobjdump(out)
    # The container that has nothing for this GPU keeps one entry.
    assert (kept.pop("sm_80"), kept.pop("sm_86"), kept.total()) == (3, 3, 1)
    assert cubin_hashes(out, "sm_80", "sm_86") == cubin_hashes(library, "sm_80", "sm_86")
    assert loads(out)
    assert registered(out) == registered(library) == 4

    difference = torchart("archs", library, out, "--json").json
    assert {"sm_75", "sm_90", "compute_90"} < set(difference["only_in_first"])
    assert difference["only_in_second"] == []


def registered(path):
    """How many of the pointers that the loader will fill in lead to the start of a container."""
    with ELFFile.load_from_path(path) as elf:
        records = elf.get_section_by_name(".nvFatBinSegment")
        targets = [
            relocation["r_addend"]
            for relocation in elf.get_section_by_name(".rela.dyn").iter_relocations()
            if 0 <= relocation["r_offset"] - records["sh_addr"] < records["sh_size"]
        ]
        offsets = {next(elf.address_offsets(target)) for target in targets}
    return sum(path.read_bytes().startswith(b"\x50\xed\x55\xba", offset) for offset in offsets)


@pytest.mark.parametrize(
    ("flags", "extra", "reason"),
    [
        (["-rdc=true"], "", "device-linked"),
        ([], 'asm(".text\\nlea fatbinData(%rip), %rax\\n");', "machine code points into"),
        ([], 'asm(".data\\n.quad fatbinData+8\\n.text");', "other data points into"),
    ],
)
def test_where_containers_may_not_move_they_are_compacted_in_place(tmp_path, flags, extra, reason):
    source = tmp_path / "libfixed.so"
    compile_gpu_library(source, {"a": "sm_80 sm_90"}, *flags, extra=extra)
    done = torchart("prune", source, "--cuda-arch", "sm_90", "--out", "out.so", "--json").json
    assert reason in done["kept_in_place"]
    assert done["size_after"] == done["size_before"]
    assert done["entries_after"] == done["entries_before"] // 2
    assert cubin_hashes(tmp_path / "out.so", "sm_90") == cubin_hashes(source, "sm_90")
    assert loads(tmp_path / "out.so")


def test_refusals_write_nothing(library, tmp_path):
    def refusal(source, gpus="9.0", out="out.so"):
        return torchart("prune", source, "--cuda-arch", gpus, "--out", out, expect=2).err

    assert "no code for compute capability 7.0" in refusal(library, "7.0;9.0")
    assert "the library itself" in refusal(library, out=library)
    assert "holds no GPU code" in refusal(compile_library(tmp_path / "libplain.so"))
    renamed = compile_library(tmp_path / "libcublas.so.13").rename("renamed.so")
    assert "NVIDIA's libcublas.so.13" in refusal(renamed)
    future = library.read_bytes().replace(b"\x50\xed\x55\xba\x01", b"\x50\xed\x55\xba\x02", 1)
    (tmp_path / "future.so").write_bytes(future)
    assert "unknown version 2" in refusal("future.so")
    assert list(tmp_path.glob("*out.so*")) == []


def test_a_damaged_library_is_refused_or_pruned_without_touching_the_rest(library, tmp_path):
    choose, original, refused = random.Random(0), library.read_bytes(), 0
    with ELFFile.load_from_path(library) as elf:
        code = elf.get_section_by_name(".text").data()
    starts = [i for i in range(0, len(original), 8) if original.startswith(b"\x50\xed\x55\xba", i)]
    for _ in range(150):
        damaged = bytearray(original)
        for _ in range(3):
            damaged[choose.choice(starts) + choose.randrange(80)] = choose.randrange(256)
        (tmp_path / "in.so").write_bytes(damaged)
        try:
            pruned = prune(tmp_path / "in.so", tmp_path / "out.so", [90])
        except InputError:
            refused += 1
            continue
        assert take_inventory(tmp_path / "out.so").entries.total() == pruned.entries_after
        with ELFFile.load_from_path(tmp_path / "out.so") as elf:
            assert elf.get_section_by_name(".text").data() == code
    assert 30 < refused < 150


@pytest.mark.parametrize(
    ("release", "is_served"), [("2.14.1+cu130", False), ("2.14.1+cu132", True)]
)
def test_a_jetson_orin_is_served_by_lower_code_only_from_cuda_13_2(
    library, tmp_path, release, is_served
):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libsmall.so").write_bytes(library.read_bytes())
    (tmp_path / "build-version").write_text(release)
    torchart("archs", tmp_path, "--gpu", "8.7", expect=0 if is_served else 1)
    torchart("archs", tmp_path, "--gpu", "8.7", "--variant", "cu132")
    pruning = ("prune", "lib/libsmall.so", "--cuda-arch", "8.7", "--out", "small.so")
    done = torchart(*pruning, expect=0 if is_served else 2)
    assert ("no code for compute capability 8.7" in done.err) != is_served
