# Between tensors and Julia's arrays, with and without a copy.

Base.ndims(tensor::Tensor) = Int(at_dim(tensor))
Base.size(tensor::Tensor) = ntuple(axis -> aten_size_int(tensor, axis - 1), ndims(tensor))
Base.length(tensor::Tensor) = prod(size(tensor))
Base.isempty(tensor::Tensor) = length(tensor) == 0
Base.strides(tensor::Tensor) = ntuple(axis -> aten_stride_int(tensor, axis - 1), ndims(tensor))

function Base.size(tensor::Tensor, axis::Integer)
    axis >= 1 || throw(ArgumentError("dimensions count from 1, so there is no dimension $axis"))
    return axis <= ndims(tensor) ? aten_size_int(tensor, axis - 1) : 1
end

function Base.eltype(tensor::Tensor)
    dtype = at_scalar_type(tensor)
    return get(() -> throw(ArgumentError("Julia has no type for the dtype $dtype")), _ELEMENT_TYPES, dtype)
end

"The name of a tensor's device, such as \"cpu\" or \"cuda:0\"."
device(tensor::Tensor) = torchart_tensor_device(tensor)

_is_strided(array) = array isa StridedArray && all(>=(0), strides(array))
_is_strided(array::PermutedDimsArray) = _is_strided(parent(array))
_is_strided(array::Base.ReinterpretArray) = false
_is_transposed(array) = nameof(typeof(array)) === :Transpose || (nameof(typeof(array)) === :Adjoint && eltype(array) <: Real)

function _shared(array::AbstractArray{T}) where {T}
    if _is_transposed(array)
        inner = _shared(parent(array))
        return ndims(inner) == 1 ? aten_unsqueeze(inner, 0) : aten_t(inner)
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
    copy || return _shared(array)
    tensor = aten_empty_memory_format(size(array); dtype=T)
    if array isa Array
        GC.@preserve tensor array _reverse_axes(Ptr{T}(torchart_tensor_data(tensor, false)), pointer(array), size(array))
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

function Base.Array(tensor::Tensor)
    type, sizes = eltype(tensor), size(tensor)
    array = _with_huge_pages(Array{type}(undef, sizes))
    is_plain = device(tensor) == "cpu" && !aten_is_conj(tensor) && !aten_is_neg(tensor)
    if is_plain && !isempty(array) && reverse(strides(tensor)) == Base.size_to_strides(1, reverse(sizes)...)
        GC.@preserve tensor array _reverse_axes(pointer(array), Ptr{type}(torchart_tensor_data(tensor, false)), reverse(sizes))
    else
        GC.@preserve array begin
            target = _tensor_over(_Pointer(pointer(array)), nothing, sizes, strides(array), type)
            no_grad(() -> at_copy_(target, tensor))
            _free(target)
        end
    end
    return array
end

Base.collect(tensor::Tensor) = Array(tensor)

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
    return TensorView(Ptr{type}(torchart_tensor_data(owner, pins)), size(owner), strides(owner), owner)
end

"""
    asarray(tensor)

An array of the same shape that shares a CPU tensor's memory, and keeps that alive. The tensor can then
no longer be made larger. Autograd does not see what is written through the array.
"""
asarray(tensor::Tensor) = _view_of(tensor, true)

Base.size(view::TensorView) = view.size
Base.strides(view::TensorView) = view.strides
Base.elsize(::Type{<:TensorView{T}}) where {T} = sizeof(T)
Base.unsafe_convert(::Type{Ptr{T}}, view::TensorView{T}) where {T} = view.data
# Two views may overlap though they start apart, so Julia is told that any two might.
Base.dataids(view::TensorView) = (UInt(0),)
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

_is_usable(tensor::Tensor) = tensor.pointer != C_NULL && at_defined(tensor) != 0

function Base.show(io::IO, tensor::Tensor)
    _is_usable(tensor) || return print(io, "Tensor(undefined)")
    dtype = at_scalar_type(tensor)
    print(io, "Tensor(", get(_ELEMENT_TYPES, dtype, "dtype $dtype"), ", ", size(tensor), ")")
end

function Base.show(io::IO, ::MIME"text/plain", tensor::Tensor)
    show(io, tensor)
    _is_usable(tensor) || return nothing
    device(tensor) == "cpu" || print(io, " on ", device(tensor))
    at_requires_grad(tensor) == 0 || print(io, " that requires gradients")
    (isempty(tensor) || device(tensor) == "meta") && return nothing
    values = try
        dtype = haskey(_ELEMENT_TYPES, at_scalar_type(tensor)) ? nothing : Float32
        _view_of(aten_resolve_neg(aten_resolve_conj(aten_to_dtype_layout(aten_detach(tensor); dtype, device="cpu"))), false)
    catch failure
        # A sparse or a quantized one has no plain values.
        failure isa TorchError ? (return nothing) : rethrow()
    end
    println(io, ":")
    Base.print_array(IOContext(io, :typeinfo => eltype(values), :compact => get(io, :compact, ndims(values) > 1)), values)
end
