"""What --operators takes and refuses, on tiny libraries that are really compiled."""

import json
import shutil
from pathlib import Path

import pytest

from support.cli import torchart
from support.libtorch import SHARED_CACHE, TRIPLE, wheel
from support.miniature import ORIGIN, compile_library, zip_of
from support.recipes import PUBLIC, evaluate, recipe, small_zip
from support.tools import REPOSITORY, run
from support.wheels import download
from torchart.binary.library import read_linkage
from torchart.core.errors import InputError
from torchart.operators.given import read_operators

REGISTERING = """#include <string>
    namespace c10 { void use(std::string); void newer(); }
    namespace torch { struct Library { Library(); }; }
    torch::Library library; void f() { c10::use(""); }"""


@pytest.fixture
def libtorch():
    archive, root = small_zip("cpu"), Path("x86_64/2.13.0+cpu")
    source = "namespace torch { struct Library { Library(); }; Library::Library() {} }"
    compile_library(root / "lib/libtorch.so", source, root / "lib/libc10.so")
    # Without one, each test would fetch PyTorch's wheel for its licences.
    (root / "LICENSE").write_text("terms")
    return zip_of(root, archive)


def package(source="", *flags, requires="torch==2.13.0", version="1.0", **options):
    """As pip installs it, with a library of its own in the folder that wheels have for those."""
    helper = compile_library(Path("site/ops.libs/libhelper-0a1b2c3d.so.1"), "", **options)
    run_path = "-Wl,-rpath,$ORIGIN/../ops.libs"
    library = Path("site/ops/_C.abi3.so")
    compile_library(library, REGISTERING + source, helper, run_path, *flags, **options)
    about = Path("site/ops-1.0.dist-info")
    about.mkdir()
    (about / "METADATA").write_text(f"Name: ops\nVersion: {version}\nRequires-Dist: {requires}\n")
    (about / "RECORD").write_text(f"ops/{library.name},,\nops.libs/{helper.name},,\n")
    (about / "LICENSE").write_text("their terms")
    return library


def generate(libtorch, *given, **options):
    words = (word for each in given for word in ("--operators", each))
    return torchart("generate", "--libtorch", libtorch, "--out", "out", *words, **options)


@pytest.mark.parametrize(
    "given", ["site/ops", "site/ops/", "site/ops/_C.abi3.so", "ops.whl", "URL"]
)
def test_a_package_gives_its_library_what_that_needs_and_its_licence(libtorch, server, given):
    package("", compile_library(Path("libtorch_python.so")))
    url = server.add("/ops.whl", zip_of(Path("site"), Path("ops.whl"), top=""))
    generate(libtorch, url if given == "URL" else given)
    assert Path("out/licenses/operators/ops/LICENSE").read_text() == "their terms"
    linkage = read_linkage(Path("out/prebuilt/lib/libops_C.so"))
    assert linkage.needed[:2] == ("libhelper-0a1b2c3d.so.1", "libtorch.so")
    assert linkage.run_path == ("$ORIGIN",)
    assert Path("out/prebuilt/lib", linkage.needed[0]).exists()


def test_a_conda_packages_licences_and_bound_come_from_its_record(libtorch, context):
    helper = compile_library(Path("env/lib/libhelper.so.1"))
    own = Path("env/lib/site-packages/ops/_C.so")
    compile_library(own, REGISTERING, helper, "-Wl,-rpath,$ORIGIN/../..")
    Path("env/conda-meta").mkdir()
    for name, file in (("ops", own), ("helper", helper)):
        Path(name, "info/licenses").mkdir(parents=True)
        Path(name, "info/licenses/COPYING").write_text(name)
        record = {"name": name, "version": "1", "extracted_package_dir": str(Path(name).absolute())}
        record |= {
            "files": [str(file.relative_to("env"))],
            "depends": ["libtorch >=2.9.1,<2.10.0a0"],
        }
        Path(f"env/conda-meta/{name}.json").write_text(json.dumps(record))
    assert read_operators([str(own.parent)], context).licenses == {
        "operators/helper/COPYING": b"helper",
        "operators/ops/COPYING": b"ops",
    }
    assert "is for torch >=2.9.1,<2.10.0a0" in generate(libtorch, own, expect=2).err
    assert "is a whole environment" in generate(libtorch, "env", expect=2).err


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([], {"requires": "torch (==2.9.1+cpu)"}, "ops 1.0, which is for torch ==2.9.1"),
        (["void g() { c10::newer(); }"], {}, "needs c10::newer(), which that lacks"),
        (["", "-D_GLIBCXX_USE_CXX11_ABI=0"], {}, "has the cxx03 string ABI"),
        pytest.param(
            [],
            {"compiler": "aarch64-linux-gnu-g++"},
            "is for aarch64-linux-gnu",
            marks=pytest.mark.debian,
        ),
        (['extern "C" void PyInit(); void g() { PyInit(); }'], {}, "needs Python, for PyInit"),
    ],
)
def test_a_library_that_does_not_fit_is_refused(libtorch, arguments, options, message):
    package(*arguments, **options)
    assert message in generate(libtorch, "site/ops", expect=2).err
    assert not Path("out").exists()


def test_another_variant_is_refused():
    library = package("", compile_library(Path("libcudart.so.12")))
    assert "is a CUDA build" in generate(small_zip("cpu"), library, expect=2).err
    for_cuda = small_zip("cu130")
    assert "is for CUDA 12" in generate(for_cuda, library, expect=2).err
    shutil.rmtree("site")
    library = package(version="1.0+cpu")
    assert "has code only for the CPU" in generate(for_cuda, library, expect=2).err


@pytest.mark.large
def test_the_real_torchvision_for_cuda_is_refused_on_the_cpu():
    given = download("torchvision==0.28.0", "linux")
    said = generate(wheel(), given, expect=2, TORCHART_CACHE_DIR=SHARED_CACHE).err
    assert "_C.so is a CUDA build" in said
    assert "conda-forge's build" in said


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a/a.cpp", "\n#include <torch/extension.h>\nTORCH_LIBRARY(a, m) {}", "a.cpp:2: #include"),
        ("a/a.cpp", "// TORCH_LIBRARY(a, m)", "register no operator"),
        ("a/notes.txt", "", "has no library that registers"),
        ("a", "TORCH_LIBRARY(a, m) {}", "neither a library nor a wheel"),
        ("b", "", "does not exist"),
    ],
)
def test_what_is_no_operator_is_refused(context, name, text, message):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_operators(["a"], context)


@pytest.mark.quick
def test_a_helper_that_is_gone_is_named(context):
    helper = compile_library(Path("elsewhere/libhelper.so"))
    compile_library(Path("libops.so"), REGISTERING, helper, ORIGIN)
    with pytest.raises(InputError, match=r"not found: libops\.so -> libhelper\.so"):
        read_operators(["libops.so"], context)


def test_sources_in_torchart_yaml_are_named_after_their_namespace(libtorch):
    guarded = "#ifdef WITH_PYTHON\n#include <Python.h>\n#endif\n"
    for folder in ("a", "b c"):
        Path("deep", folder).mkdir(parents=True)
        Path("deep", folder, "x.cpp").write_text(guarded + "TORCH_LIBRARY_FRAGMENT(mine, m) {}")
    Path("deep/torchart.yaml").write_text("operators: [a, b c, ./a]")
    torchart("generate", "--libtorch", libtorch, "--out", "out", "--config", "deep/torchart.yaml")
    assert sorted(path.name for path in Path("out/operators").iterdir()) == ["mine", "mine2"]


@pytest.mark.debian
def test_a_recipe_fetches_a_wheel_and_bundles_no_binary(libtorch, tmp_path):
    shutil.copytree(REPOSITORY / "tests/support/yggdrasil", "Yggdrasil")
    Path("LICENSE").write_text("terms")
    package("", compile_library(Path("libtorch_python.so")))
    arguments = ("--libtorch", libtorch, *PUBLIC, "--split", "--operators")
    assert "holds no binaries" in recipe(*arguments, "site/ops", expect=2).err
    recipe(*arguments, zip_of(Path("site"), Path("ops.whl"), top=""))
    call, base = evaluate(name="TorchCAPI")[TRIPLE], evaluate()[TRIPLE]
    assert call["products"] == ["libtorch_c_api", "libops_C"]
    assert base["products"] == ["libtorch", "libtorch_cpu"]
    assert "ops.whl" not in str(base["sources"])
    source = call["sources"][0]
    assert source["url"] == "https://example.invalid/ops.whl"
    assert Path("Yggdrasil/T/TorchCAPI/bundled/licenses/operators/ops/LICENSE").exists()

    shutil.copy("ops.whl", source["target"])
    definition, _, steps = call["script"].partition("cd ${WORKSPACE}")
    assert "\nplace_operators\n" in steps
    run("bash", "-ec", f"{definition}place_operators")
    assert "libtorch.so" in read_linkage(tmp_path / "wrapper/prebuilt/lib/libops_C.so").needed
