using Test
using Base.BinaryPlatforms: HostPlatform
using TorchJLL: TorchJLL, Build, BuildList, Driver, can_run, ranked_builds, stem_of
using TorchJLL: cudnn_misfit, toolkit_fits

function build(variant, cuda, architectures...; glibc = v"2.28")
    codes = String[architectures...]
    more = TorchJLL.MoreOfBuild(cuda, codes, v"0")
    return Build("triple", HostPlatform(), variant, glibc, v"0", [], [], [], more)
end

const CPU = build("cpu", nothing; glibc = v"2.17")
const CU126 = build("cu126", v"12.6", "sm_60", "sm_80")
const CU130 = build("cu130", v"13.0", "sm_80", "compute_90")

function ranking(; wanted = nothing, glibc = v"2.36", driver = nothing)
    builds = BuildList([CU130, CU126, CPU])
    ranked, _ = ranked_builds(builds, wanted, () -> glibc, () -> driver)
    return [each.variant for each in ranked]
end

@testset "with no build, the package loads and says so" begin
    @test !TorchJLL.is_available()
    @test_logs (:warn, r"has no build to load") TorchJLL.__init__()
end

@testset "which GPUs a build serves" begin
    current = Driver(v"13.0", [])
    @test can_run(current, CU130, 86)
    @test !can_run(current, CU130, 75)
    @test can_run(current, CU130, 120)
    @test !can_run(Driver(v"12.8", []), CU130, 86)
    @test can_run(Driver(v"12.2", []), CU126, 86)
end

@testset "ranking" begin
    @test ranking() == ["cpu"]
    @test ranking(driver = Driver(v"13.0", [86])) == ["cu130", "cu126", "cpu"]
    @test ranking(driver = Driver(v"13.0", [61, 86])) == ["cu126", "cu130", "cpu"]
    @test ranking(driver = Driver(v"13.0", [86]), glibc = v"2.17") == ["cpu"]
    @test ranking(wanted = " CUDA12.6") == ["cu126"]
    @test ranking(wanted = "cu118") == []
end

@testset "the cases that `torchart install` is held to as well" begin
    table = Base.parsed_toml(joinpath(@__DIR__, "ranking.toml"))
    builds = [
        build(name, VersionNumber("$(name[3:4]).$(name[5])"), codes...)
        for (name, codes) in table["builds"]
    ]
    builds = BuildList(sort(builds; by = each -> each.cuda, rev = true))
    for case in table["cases"]
        driver = Driver(VersionNumber(case["driver"]), case["gpus"])
        ranked, _ = ranked_builds(builds, nothing, () -> nothing, () -> driver)
        @test [each.variant for each in ranked] == case["best"]
    end
end

@testset "which of CUDA.jl's libraries fit, as for `torchart install`" begin
    table = Base.parsed_toml(joinpath(@__DIR__, "cuda_rules.toml"))
    versions(case, names...) = (VersionNumber(case[name]) for name in names)
    for case in table["toolkits"]
        @test toolkit_fits(versions(case, "toolkit", "build")...) == case["fits"]
    end
    for case in table["cudnn_versions"]
        @test isempty(cudnn_misfit(versions(case, "present", "needed")..., Int[])) == case["fits"]
    end
    for case in table["cudnn_gpus"]
        @test isempty(cudnn_misfit(v"9.11", v"9.11", Vector{Int}(case["gpus"]))) == case["fits"]
    end
end

@testset "library names" begin
    @test stem_of("/lib/libcudnn.so.9") == "libcudnn"
    @test stem_of("torch_cpu.dll") == "libtorch_cpu"
end
