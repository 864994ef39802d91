# The body of the module, which has defined `_library`, the folder `_GENERATED` and `_IS_PACKAGE`.

import Libdl, LinearAlgebra
using Serialization

export Tensor, Scalar, TorchError, asarray, device, no_grad
export load_model, load_weights, save_model, call_method, parameters, eval!, train!, to!

const _Pointer = Ptr{Cvoid}

# Calling the wrapper. Julia fixes what a generated function may use when it is defined.
include("signatures.jl")
include("library.jl")
include("handles.jl")
include("dtypes.jl")
include("arguments.jl")
include("overloads.jl")
include("memory.jl")
include("calls.jl")
include("functions.jl")
include("buffers.jl")
include("checked_functions.jl")
include("facts.jl")
include("scattered.jl")
include("lending.jl")

# A tensor as an array.
include("narrow_floats.jl")
include("reversing.jl")
include("arrays.jl")
include("display.jl")
include("in_julia.jl")
include("converting.jl")
include("indexing.jl")
include("elementwise.jl")
include("broadcasting.jl")
include("arithmetic.jl")
include("shapes.jl")
include("joining.jl")
include("reducing.jl")
include("searching.jl")
include("comparing.jl")
include("iterating.jl")
include("linear_algebra.jl")

include("gradients.jl")

# Files, models and training. They meet values of every type, and would be compiled again for each.
@nospecialize
include("files/bytes.jl")
include("files/json.jl")
include("files/type_names.jl")
include("files/pickle_reading.jl")
include("files/pickled_values.jl")
include("files/pickled_tensors.jl")
include("files/pickle_writing.jl")
include("files/checkpoints.jl")
include("files/safetensors.jl")
include("files/weights.jl")
include("models/values.jl")
include("models/models.jl")
include("models/nesting.jl")
include("models/script.jl")
include("models/packages.jl")
include("models/formulas.jl")
include("models/exported_inputs.jl")
include("models/exported_graphs.jl")
include("models/exported_archives.jl")
include("models/exported.jl")
include("operators.jl")
include("training/optimizers.jl")
include("training/update_rules.jl")
@specialize

include("copying.jl")

# Statistics is an extension where it can be, as Pkg would otherwise look for it in a registry.
if !(_IS_PACKAGE && isdefined(Base, :get_extension))
    import Statistics
    const Bindings = @__MODULE__
    include("statistics.jl")
end

# Not exported, as Flux, Zygote and others have names of their own like these.
const _PUBLIC = [
    :backward!,
    :grad,
    :requires_grad!,
    :pullback,
    :NarrowFloat,
    :PackedBits,
    :save_weights,
    :PythonObject,
    :ExportedModel,
    :buffers,
    :extra_files,
    :state_dict,
    :load_state_dict!,
    :SGD,
    :Adam,
    :AdamW,
    :step!,
    :zero_grad!,
    :operator,
    :load_operators,
]
VERSION >= v"1.11" && eval(Expr(:public, _PUBLIC..., map(nameof, _OWN_TYPES)...))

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

include("warm_up.jl")
