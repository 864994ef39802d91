# Between tensors and Julia's arrays, with and without a copy.

_is_strided(array) = array isa StridedArray && all(>=(0), strides(array))
_is_strided(array::PermutedDimsArray) = _is_strided(parent(array))
_is_strided(array::Base.ReinterpretArray) = false
_is_transposed(array) = nameof(typeof(array)) === :Transpose || (nameof(typeof(array)) === :Adjoint && eltype(array) <: Real)

function _shared(array::AbstractArray{T}) where {T}
    if _is_transposed(array)
        return transpose(_shared(parent(array)))
    end
    _is_strided(array) || throw(ArgumentError("a $(typeof(array)) has no memory that libtorch can share; leave out copy=false"))
    return _tensor_over(_Pointer(pointer(array)), _owner_of(array), size(array), strides(array), T)
end

"""
    Tensor(array; copy=true)

A CPU tensor of the same shape, in which `tensor[i, j] == array[i, j]`. `Array(tensor)` is the way back.

With `copy=false` it shares the array's memory and keeps the array alive. It then has Julia's column-major
strides, so `aten_contiguous` copies it, and `aten_reshape` has to stand in for `aten_view`.
"""
function Tensor(array::AbstractArray{T}; copy::Bool=true) where {T}
    copy || return Base.invokelatest(_shared, array)::Tensor
    tensor = aten_empty_memory_format(Int[size(array)...]; dtype=_dtype(T))
    tensor.is_row = array isa Union{LinearAlgebra.AdjointAbsVec,LinearAlgebra.TransposeAbsVec}
    if array isa Array
        GC.@preserve tensor array _reverse_axes(torchart_tensor_data(tensor, false), _Pointer(pointer(array)), Int[size(array)...], sizeof(T))
    else
        _copy_elements(_view_of(tensor, false), array)
    end
    return tensor
end

# Not copyto!, which would first copy a view that might overlap.
_copy_elements(to, from) = foreach((index, value) -> to[index] = value, CartesianIndices(to), from)

# Filling a new array is mostly page faults, and transposing meets its pages out of order.
function _with_huge_pages(array::Array)
    page, MADV_HUGEPAGE = 2_MEGABYTE, 14
    first_page, last_page = cld(UInt(pointer(array)), page), (UInt(pointer(array)) + sizeof(array)) ÷ page
    if Sys.islinux() && first_page < last_page
        ccall(:madvise, Cint, (UInt, UInt, Cint), first_page * page, (last_page - first_page) * page, MADV_HUGEPAGE)
    end
    return array
end

# Here and in `asarray`: Julia broadcasts far more slowly over a type of which it knows a part than over an unknown one.
Base.Array(tensor::Tensor) = Base.inferencebarrier(_array_of(eltype(tensor), size(tensor), tensor))
_array_of(::Type{T}, sizes::Dims, tensor::Tensor) where {T} = _fill_from(_with_huge_pages(Array{T}(undef, sizes)), tensor)

function _fill_from(array::Array{T}, tensor::Tensor) where {T}
    source = _is_packed(tensor, _facts(tensor)) ? tensor : _as_bits(aten_detach(tensor))
    GC.@preserve tensor array _copy_out(_Pointer(pointer(array)), source)
    return array
end

function _copy_out(to::_Pointer, tensor::Tensor)
    facts, sizes = _facts(tensor), _sizes(tensor)
    if _is_packed(tensor, facts)
        from = facts.storage_start + facts.offset * facts.element_size
        GC.@preserve tensor _reverse_axes(to, from, reverse(sizes), Int(facts.element_size))
    else
        Base.invokelatest(_copy_out_by_libtorch, to, tensor, sizes)
    end
    return nothing
end

function _copy_out_by_libtorch(to::_Pointer, tensor::Tensor, sizes::Vector{Int})
    steps = Int[prod(sizes[1:axis-1]) for axis in eachindex(sizes)]
    target = _tensor_over(to, nothing, sizes, steps, _facts(tensor).dtype)
    at_copy_(target, tensor)
    return _free(target)
end

Base.collect(tensor::Tensor) = _elements(tensor)

"The memory of a tensor as an array. `asarray` makes one."
struct TensorView{T,N} <: AbstractArray{T,N}
    data::Ptr{T}
    size::NTuple{N,Int}
    strides::NTuple{N,Int}
    owner::Tensor
end

# Its own handle, so that nothing that is done to the caller's can take the memory away.
function _view_of(tensor::Tensor, pins::Bool)
    owner, type = aten_detach(tensor), eltype(tensor)
    data = torchart_tensor_data(owner, pins)
    facts = _facts(owner)
    return TensorView{type,Int(facts.rank)}(data, facts, owner)
end

function TensorView{T,N}(data::Ptr, facts::_Facts, owner::Tensor) where {T,N}
    read(numbers) = ntuple(axis -> Int(unsafe_load(numbers, axis)), Val(N))
    return GC.@preserve owner TensorView{T,N}(data, read(facts.sizes), read(facts.strides), owner)
end

"""
    asarray(tensor)

An array of the same shape that shares a CPU tensor's memory, and keeps that alive. The tensor can then
no longer be made larger. Autograd does not see what is written through the array.
"""
asarray(tensor::Tensor) = Base.inferencebarrier(_view_of(tensor, true))

Base.size(view::TensorView) = view.size
Base.strides(view::TensorView) = view.strides
Base.elsize(::Type{<:TensorView{T}}) where {T} = sizeof(T)
Base.unsafe_convert(::Type{Ptr{T}}, view::TensorView{T}) where {T} = view.data
# Two views may overlap though they start apart, so Julia is told that any two might. The memory may also be an array's.
Base.dataids(view::TensorView) = (UInt(0), _data_id(_lender_of(view.owner))::UInt)
_data_id(::Nothing) = UInt(0)
_data_id(lender) = first((Base.dataids(lender)..., UInt(0)))
Base.unaliascopy(view::TensorView) = asarray(Tensor(view))

_position(view::TensorView, indexes) = 1 + sum(map((index, stride) -> (index - 1) * stride, indexes, view.strides); init=0)

Base.@propagate_inbounds function Base.getindex(view::TensorView{T,N}, indexes::Vararg{Int,N}) where {T,N}
    @boundscheck checkbounds(view, indexes...)
    return GC.@preserve view unsafe_load(view.data, _position(view, indexes))
end

Base.@propagate_inbounds function Base.setindex!(view::TensorView{T,N}, value, indexes::Vararg{Int,N}) where {T,N}
    @boundscheck checkbounds(view, indexes...)
    GC.@preserve view unsafe_store!(view.data, value, _position(view, indexes))
    return view
end
