"Julia's syntax on a `Tensor`."
module Arrays

using Base.Broadcast: Broadcasted
import LinearAlgebra, Random
using Serialization

using ..Calls
import ..Calls: Tensor
using ..Calls: _Computable, _DTYPES, _Facts, _MEGABYTE, _OWN_TYPES, _Package, _Pointer
using ..Calls:
    _dtype,
    _element_type,
    _exchange!,
    _free,
    _lender_of,
    _number,
    _owner_of,
    _tensor_over
using ..Calls:
    _facts,
    _has_values,
    _is_packed,
    _is_tracked,
    _is_usable,
    _may_overlap,
    _outline,
    _refuse_gradient,
    _sizes
using ..Calls: _as_bits, _flattened, _fresh, _gathered, _is_scattered, _located, _put!, _reversed
using ..Calls: _is_without_gradients, _warn_once
using ..Calls: _maker_of, _patterned, _scattered, _source_of, _take, _unflattened

export TensorView, asarray, to!

include("narrow_floats.jl")
include("reversing.jl")
include("arrays.jl")
include("display.jl")
include("devices.jl")
include("in_julia.jl")
include("tracked.jl")
include("converting.jl")
include("indexing.jl")
include("steps.jl")
include("comparison_rules.jl")
include("power_rules.jl")
include("elementwise.jl")
include("broadcasting.jl")
include("device_indexes.jl")
include("tracing.jl")
include("arithmetic.jl")
include("shapes.jl")
include("joining.jl")
include("reducing.jl")
include("searching.jl")
include("comparing.jl")
include("iterating.jl")
include("linear_algebra.jl")
include("structured.jl")
include("factorizations.jl")
include("copying.jl")

# Statistics is an extension where it can be, as Pkg would otherwise look for it in a registry.
if !(_Package._IS_PACKAGE && isdefined(Base, :get_extension))
    import Statistics
    include("statistics.jl")
end

end
