# Turning Julia's values into C's arguments, and C's results into Julia's values.

"An array for C, and whatever its items point to."
struct _Memory{T}
    items::Vector{T}
    owners::Any
end

"Memory whose size has been checked. No function takes any other."
struct _Checked{T}
    buffer::T
end

# What C gets. The call keeps the value alive.
_raw(value::Union{_Pointer, Cint, Int64, Float64}) = value
_raw(text::String) = _Pointer(pointer(Base.unsafe_convert(Cstring, text)))
_raw(memory::_Memory) = _Pointer(pointer(memory.items))
_raw(box::Base.RefValue) = pointer_from_objref(box)
_raw(array::AbstractArray) = _Pointer(pointer(array))
_raw(address::Ptr) = _Pointer(address)
_raw(checked::_Checked) = _raw(checked.buffer)
@noinline function _raw(handle::Handle)
    address = getfield(handle, :pointer)
    return address == C_NULL ? _throw_freed(handle) : address
end

_buffer(checked::_Checked) = checked
_buffer(_) = throw(ArgumentError("this function's memory cannot be checked, so it is only for C"))

# 0 and 1 are the defaults of most operators, and so are made only once.
const _ZERO_AND_ONE = Scalar[]

_handle(::Type, ::Nothing) = C_NULL
_handle(::Type{T}, handle::T) where {T <: Handle} = handle
_handle(::Type{Scalar}, number::Number) = Scalar(number)
_handle(::Type{Scalar}, n::Int) = 0 <= n < length(_ZERO_AND_ONE) ? _ZERO_AND_ONE[n + 1] : Scalar(n)

Scalar(value::Bool) = torchart_scalar_bool(value)
Scalar(value::Integer) = ats_int(value)
Scalar(value::Real) = ats_float(value)
Scalar(value::Complex) = torchart_scalar_complex(real(value), imag(value))

_optional(::Type, ::Nothing) = C_NULL
_optional(::Type{T}, value) where {T} = Base.RefValue{T}(value)
_optional(::Type{Cint}, @nospecialize(dtype::Type)) = _optional(Cint, _dtype(dtype))

_text(::Nothing) = C_NULL
_text(text::Union{AbstractString, Symbol}) = String(text)

# Where the schema fixes a list's length, one number stands for all.
_list(::Type, ::Nothing, repeats) = C_NULL
_list(::Type{T}, item::Number, repeats) where {T} = _memory(T, fill(item, repeats))
_list(::Type{T}, items, repeats) where {T} = _memory(T, items)

function _memory(::Type{T}, items) where {T <: Number}
    converted = T[]
    for item in items
        push!(converted, item)
    end
    return _Memory(converted, nothing)
end

function _memory(::Type{T}, @nospecialize(items)) where {T <: Union{Handle, String}}
    owners, pointers = Any[], _Pointer[]
    for item in items
        push!(owners, T === String ? String(item) : _handle(T, item))
        push!(pointers, _raw(owners[end]))
    end
    return _Memory(pointers, owners)
end

function _memory(::Type{T}, handles::Vector{T}) where {T <: Handle}
    return _Memory(_Pointer[_raw(handle) for handle in handles], Any[handle for handle in handles])
end

_count(::_Pointer) = Cint(-1)
_count(memory::_Memory) = Cint(length(memory.items))
function _count(first, second)
    _count(first) == _count(second) || throw(DimensionMismatch("the two lists differ in length"))
    return _count(first)
end

function _pairs(memory)
    iseven(_count(memory)) || throw(ArgumentError("a key has no value"))
    return _count(memory) ÷ Cint(2)
end

_release(memory::_Pointer) = ccall(@_entry_point(torchart_free), Cint, (_Pointer,), memory)

_taken(::Type{T}, addresses::Vector{_Pointer}) where {T} = T[T(each) for each in addresses]

function _take_list(::Type{T}, memory::_Pointer, count::Int64) where {T}
    items = T[T(unsafe_load(Ptr{T <: Handle ? _Pointer : T}(memory), i)) for i in 1:count]
    _release(memory)
    return items
end

function _take_string(memory::_Pointer)
    text = unsafe_string(Ptr{UInt8}(memory))
    _release(memory)
    return text
end

function _number(scalar::Scalar)
    type = _element_type(torchart_scalar_type(scalar))
    type <: Integer && return type(torchart_scalar_to_int(scalar))
    return type(complex(torchart_scalar_real(scalar), torchart_scalar_imaginary(scalar)))
end
