"Handles, dtypes, the generated functions, the one path that calls them, and memory."
module Calls

import Libdl

export Handle, Tensor, Scalar, Optimizer, ScriptModule, IValue, Generator, OperatorGraph
export CompiledModel, NarrowFloat, PackedBits, TorchError, autocast, device, no_grad

const _Package = parentmodule(@__MODULE__)
const _GENERATED = _Package._GENERATED
const _Pointer = Ptr{Cvoid}

# The order matters, as Julia fixes what a generated function may use when it is defined.
include("signatures.jl")
include("library.jl")
include("handles.jl")
include("dtypes.jl")
include("arguments.jl")
include("overloads.jl")
include("device_memory.jl")
include("memory.jl")
include("shared_memory.jl")
include("modes.jl")
include("calls.jl")
include("functions.jl")
include("buffers.jl")
include("checked_functions.jl")
include("facts.jl")
include("scattered.jl")
include("lending.jl")

# It meets values of every type, and would be compiled again for each.
@nospecialize
include("values.jl")
@specialize

eval(Expr(:export, _FUNCTION_NAMES..., map(nameof, _OWN_TYPES)...))

function __init__()
    fill!(_ADDRESSES, C_NULL)
    if _library_handle() === nothing
        Base.invokelatest(() -> @warn _no_library())
        return nothing
    end
    # If another allocator is in use, this fails, and only the calls are counted.
    ccall(@_entry_point(torchart_track_memory), Cint, ())
    push!(empty!(_ZERO_AND_ONE), Scalar(0), Scalar(1))
    return nothing
end

end
