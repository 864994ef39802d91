# Checks of the memory that a caller hands to the C functions, which see only an address.

const _Dense{T} = Union{Array{T},Base.FastContiguousSubArray{T,N,<:Array} where N}

"Return a buffer if it holds at least `count` of `T`. Whoever gives a pointer vouches for its size."
function _room(::Type{T}, buffer, count) where {T}
    buffer isa Union{Ptr{T},Ptr{Cvoid}} && return buffer
    buffer isa Union{_Dense{T},Base.RefValue{T}} ||
        throw(ArgumentError("the buffer has to be a contiguous array of $T, and is a $(typeof(buffer))"))
    length(buffer) >= count || throw(DimensionMismatch("the buffer has $(length(buffer)) elements, and needs $count"))
    return buffer
end

"Return a buffer if it holds `count` values of a dtype. One that Julia lacks goes by its size."
function _values(buffer, dtype, count, element_size)
    own, type = eltype(buffer), get(_ELEMENT_TYPES, _dtype(dtype) + 1, Nothing)
    if !(type <: _Computable) || type === BFloat16
        type = isbitstype(own) && sizeof(own) == element_size ? own : NTuple{Int(element_size),UInt8}
    end
    return _room(type, buffer, count)
end

_element_count(sizes) = foldl(Base.checked_mul, Int64[size for size in sizes]; init=1)

_address(pointer::Ptr) = _Pointer(pointer)
_address(other) = throw(ArgumentError("this takes a pointer from the C interface, and not a $(typeof(other))"))

"The memory of an array, with no check of where it ends. The tensor keeps the array alive."
function _tensor_over(data::_Pointer, owner, sizes, strides, dtype)
    released = Ref{Cint}(0)
    flag = _Checked(owner === nothing ? C_NULL : released)
    GC.@preserve owner begin
        # Lent first, as libtorch will write the flag even if an interrupt comes before this returns.
        owner === nothing || _lend(data, owner, released)
        try
            return _call(torchart_tensor_over, (_Checked(data), Int[sizes...], Int[strides...], _dtype(dtype), flag), (;))
        catch failure
            failure isa InterruptException || (released[] = 1)
            rethrow()
        end
    end
end

# An array that has been reshaped keeps its memory, whatever happens to the vector that it came from.
# That one is kept too, as its finalizer may free the memory.
_owner_of(array::Array) = reshape(array, length(array), 1, 1) => array
_owner_of(array) = parent(array) === array ? array : _owner_of(parent(array))

function _view(data, sizes, strides, dtype=eltype(data))
    length(sizes) == length(strides) || throw(DimensionMismatch("the sizes and the strides differ in length"))
    last = any(iszero, sizes) ? -1 : sum(Int128[widemul(size - 1, step) for (size, step) in zip(sizes, strides)])
    type = get(_ELEMENT_TYPES, _dtype(dtype) + 1, Nothing)
    _room(type, data, last + 1)
    data isa Ptr && return _tensor_over(_Pointer(data), nothing, sizes, strides, dtype)
    return _tensor_over(_Pointer(Base.unsafe_convert(Ptr{type}, Base.cconvert(Ptr{type}, data))),
                        data isa Ref ? data : _owner_of(data), sizes, strides, dtype)
end

function _blob(data, sizes, strides, device)
    device < 0 && return _view(data, sizes, strides, data isa _Pointer ? Float32 : eltype(data))
    data isa Union{Ptr{Float32},_Pointer} ||
        throw(ArgumentError("memory on a GPU has to be given as a Ptr{Float32}, and not as a $(typeof(data))"))
    return _call(at_from_blob, (_Checked(data), sizes, strides, device), (;))
end
