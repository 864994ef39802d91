# julia run.jl BINDINGS.jl HEADER.h MODELS_FOLDER PART...
using Test, Serialization

const file, header, modules = ARGS
push!(LOAD_PATH, dirname(file))
const T = Base.require(Main, Symbol(first(splitext(basename(file)))))
using .T
const M = [1.0 2 3; 4 5 6]

"The message of the error that `f` throws."
message(f) = try f(); "it did not fail" catch error sprint(showerror, error) end
model_file(name) = joinpath(modules, name)
close_to(tensor, wanted) = size(tensor) == size(wanted) && all(abs.(Array(tensor) .- Array(wanted)) .< 1e-6)

"The most that the process grows during a loop, in bytes. Earlier peaks would hide it from `Sys.maxrss`."
function growth(step, count)
    resident() = 1024 * parse(Int, match(r"VmRSS:\s*(\d+)", read("/proc/self/status", String))[1])
    start = resident()
    return maximum(_ -> (step(); resident() - start), 1:count)
end

@testset "$part" for part in ARGS[4:end]
    include("$part.jl")
end
