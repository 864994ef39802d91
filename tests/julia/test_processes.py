"""What the bindings do in a process of their own: short of memory, interrupted, in a package."""

import os
import signal
import subprocess
import time
from pathlib import Path
from random import Random

import pytest

from support.cli import torchart
from support.ecosystem import write_stand_ins
from support.julia import Julia, on_each_julia
from support.tools import REPOSITORY


@pytest.fixture
def julia(doeye, series, bindings_depot):
    julia = Julia(series, bindings_depot, compiles=True)
    folders = (doeye.prefix / "share/julia", Path("packages").absolute(), "@stdlib")
    julia.variables["JULIA_LOAD_PATH"] = os.pathsep.join(map(str, folders))
    return julia


@on_each_julia("1.12")
def test_it_collects_and_tries_again_when_memory_runs_out(julia):
    script = """using LibDoeyeCaml
    gigabyte() = aten_empty_memory_format([2^28])
    grow(tensor) = try aten_resize_(tensor, [2^28]); "grown" catch e; e.message end
    const KEPT, SMALL = Ref{Any}(), aten_ones([1])
    # It survives collections, so that only a full one frees it.
    @noinline keep() = (KEPT[] = gigabyte(); aten_ones([1]); GC.gc(); GC.gc(); nothing)
    function after_dropping(f)
        keep()
        KEPT[] = nothing
        return f()
    end
    at_free(gigabyte()); aten_resize_(SMALL, [2]); GC.gc(); GC.gc()
    used = 1024 * parse(Int, match(r"VmSize:\\s*(\\d+)", read("/proc/self/status", String))[1])
    RLIMIT_AS = 9
    @assert ccall(:setrlimit, Cint, (Cint, Ptr{Int}), RLIMIT_AS, fill(used + 3 * 2^29, 2)) == 0
    after_dropping(() -> at_free(gigabyte()))
    refusal = after_dropping(() -> grow(SMALL))
    println(occursin("was not repeated", refusal), " ", grow(aten_ones([1])))
    try aten_empty_memory_format([2^30]) catch e; print(e isa TorchError) end
    try length(SMALL) == 2 || SMALL[2^27] catch e; e isa TorchError || rethrow() end"""
    assert julia.run(script).stdout == "true grown\ntrue"


@on_each_julia("1.12")
def test_no_interrupt_is_lost(julia):
    script = """using LibDoeyeCaml
    Base.exit_on_sigint(false)
    function spin(x)
        foreach(_ -> aten_tanh(x), 1:100_000)
        println("ready"); flush(stdout)
        while true
            aten_tanh(x)
        end
    end
    for _ in 1:25
        try
            no_grad(() -> spin(aten_ones([1])))
        catch failure
            failure isa InterruptException || rethrow()
        end
    end"""
    command = ["timeout", "--foreground", "200", julia.program, "--startup-file=no", "-e"]
    environment, choose = os.environ | julia.variables, Random(1)
    script = f"println(getpid()); flush(stdout); {script}"
    with subprocess.Popen([*command, script], env=environment, stdout=subprocess.PIPE) as process:
        pid = int(process.stdout.readline())
        for _ in process.stdout:
            time.sleep(choose.uniform(0.05, 0.2))
            os.kill(pid, signal.SIGINT)
    assert process.returncode == 0


@on_each_julia("1.12")
def test_a_constant_of_another_package_explains_itself(julia):
    Path("packages").mkdir()
    Path("packages/Holder.jl").write_text("""module Holder
        using LibDoeyeCaml
        const MEAN, LATER = Tensor([1.0]) .+ 1, Ref{Tensor}()
        __init__() = LATER[] = Tensor([1.0]) .+ 1
        end""")
    done = julia.run("using Holder; print(Holder.LATER[] == [2]); Holder.MEAN .* 2", fails=True)
    assert (done.stdout, "make it in `__init__`" in done.stderr) == ("true", True)


@on_each_julia("1.12")
def test_the_package_without_a_build_warns_and_with_one_has_its_extensions(pair, series, modules):
    for command, name in (("jll", "Torch_jll"), ("bindings", "LibDoeyeCaml")):
        torchart(command, "--out", Path(f"packages/{name}").absolute(), cwd=pair.folder)
    write_stand_ins("packages")
    julia = Julia(series).see_packages_in("packages")
    julia.unpack(pair.folder / "Artifacts.toml", pair.folder / "artifacts")

    julia.prefer(variant="cu130")
    done = julia.run("using LibDoeyeCaml; print(1); Tensor([1])", fails=True)
    assert done.stdout == "1"
    assert "Warning: LibDoeyeCaml has no libtorch to call" in done.stderr
    assert "TorchError: LibDoeyeCaml has no libtorch to call" in done.stderr

    # Julia 1.10 loads extensions only for the packages of a manifest.
    julia = Julia(series)
    julia.develop_packages_in("packages", project="developed")
    script = """using LibDoeyeCaml, Statistics
    print(mean(Tensor([1, 2]))[])
    VERSION >= v"1.9" && include(ARGS[1])"""
    arguments = (REPOSITORY / "tests/julia/bindings/extensions.jl", modules / "affine.pt")
    done = julia.run(script, *arguments, project="developed")
    assert done.stdout.startswith("1.5")
