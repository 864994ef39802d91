# A tensor's size, element type and memory.

"What torchart_host_describe writes. The addresses hold while the tensor lives and keeps its size."
struct _Facts
    rank::Int64
    sizes::Ptr{Int64}
    strides::Ptr{Int64}
    dtype::Int64
    element_size::Int64
    storage::_Pointer
    storage_start::_Pointer
    storage_bytes::Int64
    offset::Int64
    version::Int64
    is_readable::Int64
    is_meta::Int64
    is_recorded::Int64
end

# It only reads fields, so it needs nothing of the call path.
function _facts(tensor::Tensor)
    facts, address = Ref{_Facts}(), @_entry_point(torchart_host_describe)
    status = GC.@preserve tensor ccall(address, Cint, (Ref{_Facts}, _Pointer), facts, _raw(tensor))
    status == 0 || throw(_take_failure())
    return _is_scattered(tensor) ? Base.invokelatest(_framed, facts[], tensor)::_Facts : facts[]
end

"A scattered view has its frame's size, and its source's type and memory."
function _framed(frame::_Facts, view::Tensor)
    source = _facts(_source_of(view))
    return _Facts(
        frame.rank,
        frame.sizes,
        frame.strides,
        source.dtype,
        source.element_size,
        source.storage,
        source.storage_start,
        source.storage_bytes,
        frame.offset,
        source.version,
        false,
        source.is_meta,
        source.is_recorded,
    )
end

function _sizes(tensor::Tensor)
    facts = _facts(tensor)
    return GC.@preserve tensor Int[unsafe_load(facts.sizes, axis) for axis in 1:facts.rank]
end

function _sizes(@nospecialize(other))::Vector{Int}
    other isa Union{Number, Ref} && return Int[]
    return other isa Tuple ? [length(other)] : Int[size(other)...]
end

function _strides(tensor::Tensor)
    facts = _facts(tensor)
    facts.strides == C_NULL &&
        return Int[aten_stride_int(tensor, axis - 1) for axis in 1:facts.rank]
    return GC.@preserve tensor Int[unsafe_load(facts.strides, axis) for axis in 1:facts.rank]
end

"Whether its elements lie in the CPU's memory one after another, in libtorch's order."
function _is_packed(tensor::Tensor, facts::_Facts)
    facts.is_readable == 0 && return false
    step = 1
    GC.@preserve tensor for axis in facts.rank:-1:1
        count = unsafe_load(facts.sizes, axis)
        count == 1 || unsafe_load(facts.strides, axis) == step || return false
        step *= count
    end
    return true
end

Base.ndims(tensor::Tensor) = Int(_facts(tensor).rank)
Base.size(tensor::Tensor) = (_sizes(tensor)...,)
Base.length(tensor::Tensor) = prod(_sizes(tensor))
Base.isempty(tensor::Tensor) = 0 in _sizes(tensor)
Base.sizeof(tensor::Tensor) = length(tensor) * Int(_facts(tensor).element_size)
Base.strides(tensor::Tensor) = (_strides(tensor)...,)

function Base.size(tensor::Tensor, axis::Integer)
    axis >= 1 || throw(ArgumentError("dimensions count from 1, so there is no dimension $axis"))
    return get(_sizes(tensor), axis, 1)
end

Base.axes(tensor::Tensor) = map(Base.OneTo, size(tensor))
Base.axes(tensor::Tensor, axis::Integer) = Base.OneTo(size(tensor, axis))
Base.firstindex(::Tensor, axis::Integer = 1) = 1
Base.lastindex(tensor::Tensor) = length(tensor)
Base.lastindex(tensor::Tensor, axis::Integer) = size(tensor, axis)

function Base.eltype(tensor::Tensor)
    facts = _facts(tensor)
    type = _element_type(facts.dtype)
    sizeof(type) == facts.element_size ||
        throw(ArgumentError("this libtorch's $type has a size that the bindings do not know"))
    return type
end

"The name of a tensor's device, such as \"cpu\" or \"cuda:0\"."
device(tensor::Tensor) = torchart_tensor_device(tensor)

_is_usable(tensor::Tensor) = tensor.pointer != C_NULL && at_defined(tensor) != 0
_has_values(tensor::Tensor) = _facts(tensor).is_meta == 0

"Whether what is computed from this would need a gradient."
_is_tracked(facts::_Facts) = facts.is_recorded != 0 && !_is_without_gradients()
_is_tracked(tensor::Tensor) = _is_tracked(_facts(tensor))
_is_tracked(box::Base.RefValue) = _is_tracked(box[])
function _is_tracked(@nospecialize(other))
    is_list = other isa Union{AbstractArray, Tuple} && !(eltype(other) <: Number)
    return is_list && any(_is_tracked, other)::Bool
end

function _refuse_gradient(what::String, @nospecialize(operands))
    any(_is_tracked, operands) || return nothing
    message = "$what cannot keep the gradient of a tensor. Write it with dotted operators or " *
        "aten_* functions, or call it inside no_grad."
    throw(ArgumentError(message))
end

"It is the same for tensors that are the same elements of the same memory."
function _identity_of(tensor::Tensor)
    facts = _facts(tensor)
    key = Int[Int(facts.storage), facts.dtype, facts.offset]
    (facts.storage == C_NULL || _is_scattered(tensor)) && return push!(key, Int(tensor.pointer))
    for axis in 1:facts.rank
        GC.@preserve tensor push!(
            key,
            unsafe_load(facts.sizes, axis),
            unsafe_load(facts.strides, axis),
        )
    end
    return key
end

"It is the same for handles to one of libtorch's tensors, each of which has its own list of sizes."
_object_of(tensor::Tensor) = Int(_facts(tensor).sizes)

function _may_overlap(a::Tensor, b::Tensor)
    x, y = _facts(a), _facts(b)
    return x.storage_start < y.storage_start + y.storage_bytes &&
        y.storage_start < x.storage_start + x.storage_bytes
end

"An `Array` of the same size that takes no memory. Base checks a call on it, and gives the size."
_outline(tensor::Tensor) = Array{Nothing}(undef, size(tensor))
_outline(array::AbstractArray) = Array{Nothing}(undef, size(array))
_outline(::Number) = nothing
