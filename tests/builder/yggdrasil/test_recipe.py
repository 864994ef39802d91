"""The Yggdrasil recipe, evaluated by Julia against a stand-in."""

import hashlib
import shlex
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pytest

from support.artifacts import SPLIT, bind_artifact
from support.cli import COMMAND, torchart
from support.julia import commit_all
from support.libtorch import TRIPLE, ZIP_PATH
from support.miniature import compile_library, tiny_project, zip_of
from support.recipes import (
    PUBLIC,
    evaluate,
    recipe,
    run_script,
    small_zip,
    wrapper_repo,
    write_targets,
)
from support.tools import require, run
from torchart import __version__
from torchart.binary.library import read_linkage
from torchart.config.file import Config
from torchart.config.settings import Settings
from torchart.config.targets import one_target
from torchart.core.errors import InputError
from torchart.core.files import files_below
from torchart.libtorch.catalogue import load_catalogue
from torchart.yggdrasil.recipe import Choices, make_recipes

pytestmark = pytest.mark.usefixtures("yggdrasil")
RECIPE = Path("Yggdrasil/T/Torch")
ODD_URL = 'https://example.invalid/"$(run)\\/'
ARM, MAC = "aarch64-linux-gnu-cxx11", "aarch64-apple-darwin"
PRIVATE = ("127.0.0.1:8000", "localhost", "[::1]", "10.1.2.3", "0x7f.1", "files", "nas.local.")
WINDOWS = "x86_64-w64-mingw32"
SUPPORT = "CompilerSupportLibraries_jll"


def write_registered_recipes():
    """Only the lines that torchart reads of the two that Yggdrasil has."""
    for name, lines in {
        "Torch": 'version = v"1.10.2"\nFileProduct("a.yaml", :declarations_yaml),\n',
        "TorchCAPI": 'version = v"0.2.0"\ntorch_version = v"1.10.2"\n',
    }.items():
        Path("Yggdrasil/T", name, "bundled/patches").mkdir(parents=True)
        Path("Yggdrasil/T", name, "build_tarballs.jl").write_text(lines)
    for stale in ("deps.md", "bundled/patches/old.patch", "products/tried.tar.gz"):
        (RECIPE / stale).parent.mkdir(exist_ok=True)
        (RECIPE / stale).touch()


@pytest.mark.debian
def test_a_pair_for_every_kind_of_platform_in_any_order():
    cuda = small_zip("cu130")
    targets = [(TRIPLE, cuda), (TRIPLE, small_zip("cpu")), (MAC, small_zip("cpu", arch="macos"))]
    targets += [(ARM, small_zip(variant, arch="aarch64")) for variant in ("cu126", "cu130", "cpu")]
    write_targets(targets)
    done = recipe("--split", "--source-url", ODD_URL)
    calls = evaluate("--verbose", "--register")
    assert list(calls) == [
        *(f"{ARM}-cuda+{tag}" for tag in ("none", "12.6-cuda_platform+sbsa", "13.0")),
        *(f"{TRIPLE}-cuda+{tag}" for tag in ("none", "13.0")),
        MAC,
    ]
    assert ["--register" in call["flags"] for call in calls.values()] == [False] * 5 + [True]
    # Whichever call is last, it writes the Project.toml.
    bounds = {"CUDA_Runtime_jll": "", "CUDNN_jll": "9", SUPPORT: ""}
    for triple, call in calls.items():
        has_cuda = "cuda+1" in triple
        assert call["project"] == bounds | {"LLVMOpenMP_jll": ""}
        openmp = {"LLVMOpenMP_jll"} if triple == MAC else set()
        assert set(call["loads"]) == (bounds.keys() if has_cuda else {SUPPORT} | openmp)
        assert (call["others"], call["products"]) == ({}, ["libtorch", "libtorch_cpu"])
        assert call["julia"] == "1.10"
        # Of CUDNN_jll's two builds, and of all that CUDA_Runtime_jll has.
        tag = triple.partition("cuda+")[2][:4]
        assert call["sandbox"] == ([f"{tag[:2]}.0", tag] if has_cuda else [])
        assert call["augmented"] == call["lazy"] == call["dont_dlopen"] is True
    first_line = calls[MAC]["script"].partition("\n")[0].replace("'", "")
    assert (
        "libc10.dylib lib/libtorch.dylib) redirects=(/opt/libomp.dylib=@rpath/libomp" in first_line
    )
    assert len((RECIPE / "build_tarballs.jl").read_text().splitlines()) <= 110
    with_cuda = calls[f"{TRIPLE}-cuda+13.0"]
    assert with_cuda["sources"][0]["url"] == f"{ODD_URL}libtorch-x86_64-2.13.0%2Bcu130.zip"
    assert with_cuda["sources"][0]["sha256"] == hashlib.sha256(cuda.read_bytes()).hexdigest()
    assert "libraries=(lib/libc10.so lib/libtorch.so)" in with_cuda["script"].replace("'", "")
    assert "libnvshmem_host.so.3=libtaomit.so" in with_cuda["script"]
    assert list(evaluate(with_cuda["triple"])) == [with_cuda["triple"]]

    wrappers = evaluate(name="TorchCAPI")
    assert list(wrappers) == list(calls)
    last = wrappers[MAC]
    assert (last["version"], last["products"]) == ("0.2.21300", ["libtorch_c_api"])
    assert last["project"] == {"Torch_jll": "=2.13.0", SUPPORT: "", "CUDA_Runtime_jll": ""}
    assert last["script"].startswith("# SDK 12.3 for 12.0\n")
    assert list(wrappers[f"{TRIPLE}-cuda+13.0"]["others"].values()) == ["BuildDependency"]
    assert [source["kind"] for source in last["sources"]] == ["folder"]

    base = done.json["base"]
    assert (base["title"], done.json["title"]) == (
        "[Torch] Add v2.13.0",
        "[TorchCAPI] Add v0.2.21300",
    )
    assert "Merge the pull request for Torch 2.13.0 first" in Path(done.json["body"]).read_text()
    assert "Merge this pull request first" in Path(base["body"]).read_text()
    body = Path(base["body"]).read_text()
    rise = "Torch_jll needs Julia 1.10 or later, as today's CUD"
    assert (rise in done.err, rise in body) == (True, True)
    assert f"add the target `{{triple: {TRIPLE}, variant: cu126}}`" in done.err
    assert f"On {TRIPLE}, a host with CUDA 12 gets no artifact" in body
    assert f"On {ARM}, a host with CUDA 12" not in body
    assert "add the target" not in body

    before = {path: path.read_bytes() for path in files_below(Path("Yggdrasil"))}
    shutil.rmtree("Yggdrasil/T")
    write_targets(reversed(targets))
    recipe("--split", "--source-url", ODD_URL)
    assert {path: path.read_bytes() for path in files_below(Path("Yggdrasil"))} == before


@pytest.mark.debian
def test_over_the_registered_recipes_all_that_goes_is_named():
    write_registered_recipes()
    commit_all(Path("Yggdrasil"))
    arguments = ("--libtorch", small_zip("cpu"), *PUBLIC, "--offline")
    whole = recipe(*arguments, "--api", "torch_c_api", expect=2).err
    assert "would duplicate the libtorch of Torch_jll" in whole
    assert "operator changes since 1.10.2" in whole
    assert "deps.md" not in recipe(*arguments, "--split", expect=2).err
    assert "removed: deps.md" in recipe(*arguments, "--split", "--diff", expect=2).err

    done = recipe(*arguments, "--split", "--force", "--jll-version", "0.2.7")
    assert done.json["title"] == "[TorchCAPI] Update to v0.2.7"
    body = Path(done.json["base"]["body"]).read_text()
    lost = dict(
        row[3:-2].split("` | ")
        for row in body.split("## What goes")[1].splitlines()
        if row.startswith("| `")
    )
    assert len(lost) == 12
    assert f"{TRIPLE}-cuda+none" not in lost
    assert lost["i686-linux-gnu-cxx11"] == "PyTorch builds 2.13.0 for no such platform"
    assert lost[f"{TRIPLE}-cuda+11.3"] == "PyTorch builds 2.13.0 for no such CUDA"
    assert lost[MAC] == "this recipe does not build it"
    assert f"add the target `{{triple: {MAC}, variant: cpu}}`" in done.err
    first = Path(done.json["body"]).read_text().splitlines()[2]
    assert first.startswith("**Pkg takes v0.2.7 as compatible with v0.2.0, but it drops")
    assert "Lost: declarations_yaml" in done.err
    assert sorted(path.name for path in RECIPE.iterdir()) == [
        "build_tarballs.jl",
        "bundled",
        "products",
        "torchart.yaml",
    ]
    assert not (RECIPE / "bundled/patches").exists()
    assert "cuda" not in "".join(evaluate())

    arm = ("--libtorch", small_zip("cpu", arch="aarch64"), "--triple", ARM, *PUBLIC)
    # What counts is the committed recipe or, with no repository, the one in the folder.
    assert "i686" in recipe(*arm, expect=2).err
    shutil.rmtree("Yggdrasil/.git")
    said = recipe(*arm, "--force").err
    assert f"Lost: {TRIPLE}, as this recipe does not" in said
    assert "i686" not in said


def test_the_cpu_twin_is_of_the_same_release_and_a_mirror_needs_a_public_url(server):
    server.add(ZIP_PATH.replace("2.13.0", "2.14.1"), small_zip("cpu", "2.14.1"))
    arguments = ("--libtorch", small_zip("cu130", "2.14.1"), "--license", "LICENSE")
    assert "--source-url" in recipe(*arguments, expect=2, TORCHART_MIRROR=server.url).err
    assert not RECIPE.exists()
    recipe(*arguments, *PUBLIC[:2], TORCHART_MIRROR=server.url)
    assert evaluate()[f"{TRIPLE}-cuda+none"]["sources"][0]["url"].endswith("2.14.1%2Bcpu.zip")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cuda-omit", "nccl"], "would not load: it needs libnvshmem_host.so.3"),
        (["--jll-version", "2.13.0+1"], "Leave the +N out"),
        (["--source-url", "https://github.com/a/b/archive/"], "which Yggdrasil refuses"),
        *((["--source-url", f"http://{host}/"], "is not a public URL") for host in PRIVATE),
    ],
)
def test_what_cannot_work_is_not_written(arguments, message):
    write_targets([(TRIPLE, small_zip(variant)) for variant in ("cpu", "cu130")])
    assert message in recipe(*PUBLIC, *arguments, expect=2).err
    assert not RECIPE.exists()


def test_cudnn_has_to_be_as_new_as_libtorchs_in_the_checkout():
    cuda, root = small_zip("cu130"), Path("x86_64/2.13.0+cu130")
    (root / "include/caffe2/core").mkdir(parents=True)
    (root / "include/caffe2/core/macros.h").write_text('{"CUDNN_VERSION", "9.99.0"}')
    write_targets([(TRIPLE, small_zip("cpu")), (TRIPLE, zip_of(root, cuda))])
    recipe(*PUBLIC)
    assert '"CUDNN_jll"; compat="9.99"' in (RECIPE / "build_tarballs.jl").read_text()
    write_jll_recipe("CUDNN@9", "9.24.0")
    assert "needs CUDNN_jll 9.99 or later" in recipe(*PUBLIC, "--force", expect=2).err
    write_jll_recipe("CUDNN@9", "9.99.1")
    write_jll_recipe("CUDA_Runtime", "0.31.2")
    write_jll_recipe("CUDA_Driver", "14.0.0", 'build_tarballs(; julia_compat="1.12")')
    recipe(*PUBLIC, "--force")
    text = (RECIPE / "build_tarballs.jl").read_text()
    for part in (
        'v"9.99.1"; compat="9.99"',
        '("CUDA_Runtime_jll"; platforms',
        'julia_compat="1.12"',
    ):
        assert part in text


def write_jll_recipe(name, version, more=""):
    Path("Yggdrasil/C/CUDA", name).mkdir(parents=True, exist_ok=True)
    Path("Yggdrasil/C/CUDA", name, "build_tarballs.jl").write_text(
        f'version = v"{version}"\n{more}'
    )


def test_all_that_is_missing_is_said_at_once_and_toolkits_come_from_the_checkout():
    archives = [small_zip(variant, "2.99.0") for variant in ("cpu", "cu141")]
    Path("torchart.yaml").write_text(
        "targets:\n" + "".join(f"- {{libtorch: {each}}}\n" for each in archives)
    )
    said = recipe("--offline", expect=2).err
    assert said.count("so there is no URL known") == 2
    for part in ("Yggdrasil has no CUDA 14.1 toolkit", "--license", "--source-url"):
        assert part in said
    cuda = Path("Yggdrasil/platforms/cuda.jl")
    cuda.write_text(cuda.read_text().replace('v"13.3.1"', 'v"13.3.1", v"14.1.0"'))
    assert recipe(*PUBLIC, "--offline").err.count("is newer than this torchart") == 1
    assert f"{TRIPLE}-cuda+14.1" in evaluate()


@pytest.mark.parametrize("is_bundled", [True, False])
def test_the_command_in_a_recipe_makes_it_again(server, is_bundled):
    archives, site = [small_zip(variant) for variant in ("cpu", "cu130")], "http://example.invalid"
    for archive in archives:
        server.add(f"{site}/{quote(archive.name)}", archive)
    write_targets([(TRIPLE, archive) for archive in archives])
    place = () if is_bundled else wrapper_repo()
    recipe("--split", "--source-url", f"{site}/", "--jll-version", "0.2.9", *place)
    before = {path: path.read_bytes() for path in files_below(Path("Yggdrasil/T"))}
    assert not [path for path, content in before.items() if b"\0" in content]
    first, command = Path("Yggdrasil/T/TorchCAPI/build_tarballs.jl").read_text().splitlines()[:2]
    assert f"torchart {__version__}" in first
    shutil.rmtree("Yggdrasil/T/TorchCAPI")
    torchart(*shlex.split(command)[2:], cwd="Yggdrasil", http_proxy=server.url)
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.debian
def test_own_sources_have_to_compile_and_get_their_repositorys_licence(tmp_path):
    require("patchelf")
    tiny_project("c++", compile_library(Path("libtorch/lib/libgomp-0a1b2c3d.so.1")))
    Path("libtorch/share/cmake").mkdir(parents=True)
    Path("libtorch/share/cmake/TorchConfig.cmake").touch()
    archive = zip_of(Path("libtorch"), Path("libtorch.zip"))
    own = Path("Torch.jl/deps/c_wrapper")
    shutil.copytree("mine", own)
    Path("Torch.jl/.git").mkdir()
    Path("Torch.jl/LICENSE").write_text("theirs")
    Path("Torch.jl/deps/README.md").write_text("This supports torch v1.10.2.")
    (own / "old.cpp").write_text("\nint f() { return c10::gone(); }\n")
    arguments = ("--libtorch", archive, "--wrapper", own, *PUBLIC)
    said = recipe(*arguments, expect=4).json["error"]["message"]
    assert f"\n{own}/old.cpp:2:" in said
    assert (
        f"are for libtorch 1.10.2, by {tmp_path}/Torch.jl/deps/README.md, and this is 2.13.0"
        in said
    )
    assert not RECIPE.exists()

    (own / "old.cpp").unlink()
    recipe(*arguments)
    prefix = run_script(evaluate()[TRIPLE], tmp_path / "workspace", require("c++"), archive)
    assert (prefix / "share/licenses/Torch/wrapper/LICENSE").read_text() == "theirs"
    assert read_linkage(prefix / "lib/libc10.so").needed[0] == "libgomp.so.1"
    assert not list(prefix.glob("lib/libgomp*"))


def test_replacing_a_recipe_shows_the_diff_first_and_lists_the_operator_changes():
    old, new = small_zip("cpu"), small_zip("cpu", "2.14.0", ["relu(Tensor self) -> Tensor"])
    common = ("--source-url", "https://example.invalid/a.zip?x=1", "--license", "LICENSE")
    for _ in range(2):
        recipe("--libtorch", old, *common)
    before = (RECIPE / "build_tarballs.jl").read_text()
    assert (
        '-version = v"2.13.0"\n+version = v"2.14.0"'
        in recipe("--libtorch", new, "--since", old, "--diff", *common, expect=2).err
    )
    assert (RECIPE / "build_tarballs.jl").read_text() == before

    done = recipe("--libtorch", new, "--since", old, "--force", *common).json
    assert done["title"] == "[Torch] Update to v2.14.0"
    body = Path(done["body"]).read_text()
    assert "Since 2.13.0: 1 operators added, 1 removed" in body
    assert "no longer work: `atg_abs`." in body
    assert evaluate()[TRIPLE]["sources"][0]["kind"] == "file"


def test_an_official_zip_goes_in_under_its_own_url(server, context, monkeypatch):
    official = replace(load_catalogue(), base_url=server.url)
    monkeypatch.setattr("torchart.libtorch.fetch.load_catalogue", lambda: official)
    monkeypatch.delenv("TORCHART_MIRROR")
    url = server.add(ZIP_PATH, small_zip("cpu"))
    target = one_target(
        Config(), Settings.parse({"triple": TRIPLE, "source": "zip", "license": "LICENSE"})
    )
    text = make_recipes([target], Path(), Choices(), context)[0].files["build_tarballs.jl"].decode()
    assert f'ArchiveSource("{url}",' in text


def test_a_wheel_goes_in_under_a_url_that_has_been_seen_to_serve_it(server, context, monkeypatch):
    official = replace(load_catalogue(), wheel_index=server.url + "/whl/{variant}")
    monkeypatch.setattr("torchart.yggdrasil.urls.load_catalogue", lambda: official)
    monkeypatch.delenv("TORCHART_MIRROR")
    archive = small_zip("cpu").rename("torch-2.13.0+cpu-cp311-cp311-linux_x86_64.whl")
    target = one_target(Config(), Settings.parse({"libtorch": archive, "license": "LICENSE"}))
    with pytest.raises(InputError, match="no URL known"):
        make_recipes([target], Path(), Choices(), context)
    url = server.add(f"/whl/cpu/{quote(archive.name)}", archive)
    (made,) = make_recipes([target], Path(), Choices(), context)
    assert f'FileSource("{url}",' in made.files["build_tarballs.jl"].decode()


def test_the_julia_bound_is_the_lowest_that_works():
    write_registered_recipes()
    (RECIPE / "build_tarballs.jl").write_text('version = v"1.10.2"\n  julia_compat = "1.6",')
    for version, julia in (("1.0", "1.9"), ("1.5", "1.12")):
        folder = Path(f"Yggdrasil/C/CompilerSupportLibraries/CompilerSupportLibraries@v{version}")
        folder.mkdir(parents=True)
        (folder / "build_tarballs.jl").write_text(f'build_csl(ARGS; julia_compat="{julia}")')
    arguments = ("--libtorch", small_zip("cpu"), *PUBLIC, "--force", "--offline")
    done = recipe(*arguments, "--split")
    assert [evaluate(name=name)[TRIPLE]["julia"] for name in ("Torch", "TorchCAPI")] == [
        "1.6",
        "1.7",
    ]
    assert done.err.count("needs Julia") == 1
    done = recipe(*arguments)
    rise = (
        "Torch_jll needs Julia 1.7 or later, where it needed 1.6, as libtorch's headers need GCC 11"
    )
    assert (rise in done.err, rise in Path(done.json["body"]).read_text()) == (True, True)


def test_what_to_do_next_is_on_the_last_screen():
    write_registered_recipes()
    words = ("recipe", "--out", "Yggdrasil", "--split", "--force", "--offline", *PUBLIC)
    words += ("--libtorch", small_zip("cpu"), *wrapper_repo())
    lines = run("sh", "-c", '"$@" 2>&1', "sh", *COMMAND, *words).splitlines()
    end = lines[next(at for at, line in enumerate(lines) if line.startswith("Wrote")) :]
    assert sum(-(-len(line) // 100) for line in end) <= 24
    assert "git -C TorchWrapper push" in "".join(end)
    warnings = [line for line in lines if line.startswith("warning:")]
    assert end[-len(warnings) :] == warnings


@pytest.mark.debian
def test_windows_gets_libtorch_from_its_zip_and_a_published_wrapper(context, server, tmp_path):
    archive, site = small_zip("cpu", arch="windows"), "http://example.invalid"
    write_targets([(TRIPLE, small_zip("cpu")), (WINDOWS, archive)])
    assert f"The wrapper for {WINDOWS} is left out" in recipe("--split", *PUBLIC).err
    assert (list(evaluate()), list(evaluate(name="TorchCAPI"))) == ([TRIPLE, WINDOWS], [TRIPLE])

    def bind(**described):
        files = {"bin/libtorch_c_api.dll": b"the wrapper", "include/torch_c_api.h": b""}
        own = {"artifact": "TorchCAPI", "triple": WINDOWS, "base": SPLIT, "more_files": files}
        bind_artifact(context, url_base=site, **own, **described)
        (tarball,) = Path("artifacts").iterdir()
        server.add(f"{site}/{quote(tarball.name, safe='+')}", tarball)
        return tarball

    bind(torchart="0.3.0")
    arguments, proxy = ("--split", "--force", *PUBLIC), {"http_proxy": server.url}
    assert "from other sources" in recipe(*arguments, expect=2, **proxy).err
    tarball = bind(torchart=__version__)
    done = recipe(*arguments, **proxy)
    assert "a published build" in Path(done.json["body"]).read_text()
    installed = []
    for name in ("Torch", "TorchCAPI"):
        call = evaluate(name=name)[WINDOWS]
        prefix = run_script(call, tmp_path / name, None, archive, published=tarball)
        installed += sorted(path.name for path in prefix.glob("*/*.dll"))
    assert installed == ["torch.dll", "torch_cpu.dll", "libtorch_c_api.dll"]
    assert call["sources"][0]["sha256"] == hashlib.sha256(tarball.read_bytes()).hexdigest()


@pytest.mark.quick
def test_a_recipe_needs_a_licence():
    arguments = ("--libtorch", small_zip("cpu"), "--source-url", "https://example.invalid/")
    arguments += ("--offline",)
    assert "--license" in recipe(*arguments, expect=2).err
