# julia run.jl BINDINGS.jl HEADER.h MODELS_FOLDER PART...
# A part is a file in this folder, or one of the tests that come with the bindings.
using Test, Serialization

const file, header, modules = ARGS
const NAME = first(splitext(basename(file)))
const OWN_TESTS = joinpath(dirname(file), "..", "torchart", NAME, "test")
push!(LOAD_PATH, dirname(file))
const T = Base.require(Main, Symbol(NAME))

include(joinpath(OWN_TESTS, "helpers.jl"))

haskey(ENV, "SECOND_DEVICE") && T.load_operators(ENV["SECOND_DEVICE"])

model_file(name) = joinpath(modules, name)
function close_to(tensor, wanted)
    return size(tensor) == size(wanted) && all(abs.(Array(tensor) .- Array(wanted)) .< 1.0e-6)
end

@testset "$part" for part in ARGS[4:end]
    include(joinpath(part in PARTS ? OWN_TESTS : @__DIR__, "$part.jl"))
end
