# torchart writes this folder. Take this line out to keep it from replacing your own tests.
using Test

const PACKAGE = Base.parsed_toml(joinpath(@__DIR__, "..", "Project.toml"))["name"]
const T = Base.require(Main, Symbol(PACKAGE))
const IS_INTERPRETED = Base.JLOptions().compile_enabled == 3

include("helpers.jl")

@testset "$part" for part in (isempty(ARGS) ? PARTS : ARGS)
    if part in ("differential", "derivatives", "factorizations") && !IS_INTERPRETED
        # Compiling each case for its own types would take ten times as long.
        julia = `$(Base.julia_cmd()) --compile=min --project=$(Base.active_project())`
        @test success(pipeline(`$julia $(@__FILE__) $part`; stdout, stderr))
    else
        include("$part.jl")
    end
end
