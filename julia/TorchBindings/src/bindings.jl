# The body of the module, which has defined `_library` and the folder `_GENERATED`.

using Serialization

export Tensor, Scalar, TorchError, asarray, device, no_grad
export load_model, load_weights, save_model, call_method, parameters, eval!, train!, to!

include("handles.jl")
include("memory.jl")
include("calls.jl")
include("buffers.jl")
include("reversing.jl")
include("arrays.jl")
include("indexing.jl")
include("arithmetic.jl")
include("overloads.jl")
include("models.jl")
include("packages.jl")
include("copying.jl")
include(joinpath(_GENERATED, "functions.jl"))

# As data, since a docstring on each function would take seconds to compile.
let path = joinpath(_GENERATED, "docs.txt")
    include_dependency(path)
    origin = Dict{Symbol, Any}(:module => @__MODULE__, :path => path, :linenumber => 0)
    for entry in split(read(path, String), r"^# "m; keepempty = false)
        name, text = split(entry, '\n'; limit = 2)
        binding = Docs.Binding(@__MODULE__, Symbol(name))
        Docs.doc!(@__MODULE__, binding, Docs.docstr(String(chomp(text)), copy(origin)))
        eval(Expr(:export, Symbol(name)))
    end
end
