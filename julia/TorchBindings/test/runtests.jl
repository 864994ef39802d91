# torchart writes this folder. Take this line out to keep it from replacing your own tests.
using Test

const PACKAGE = Base.parsed_toml(joinpath(@__DIR__, "..", "Project.toml"))["name"]
const T = Base.require(Main, Symbol(PACKAGE))

include("helpers.jl")

@testset "$part" for part in (isempty(ARGS) ? PARTS : ARGS)
    include("$part.jl")
end
