"A failure inside libtorch or the wrapper."
struct TorchError <: Exception
    message::String
end

Base.showerror(io::IO, error::TorchError) = print(io, "TorchError: ", error.message)

const _Pointer = Ptr{Cvoid}

# The thread's own message, as another thread may have replaced myerr already.
@noinline function _throw_failure()
    pointer = Ref{Cstring}()
    ccall((:torchart_thread_error, _library), Cint, (Ref{Cstring},), pointer)
    message = unsafe_string(pointer[])
    ccall((:flush_error, _library), Cint, ())
    throw(TorchError(message))
end

_check(status) = status == 0 || _throw_failure()

abstract type Handle end

for (type, free) in (:Tensor => :at_free, :Scalar => :ats_free, :Optimizer => :ato_free,
                     :ScriptModule => :atm_free, :IValue => :ati_free, :Generator => :torchart_generator_free)
    @eval begin
        mutable struct $type <: Handle
            pointer::_Pointer
            $type(pointer::_Pointer) = finalizer(_free, new(pointer))
        end

        # A freed handle is null, so a second free or a later use is safe.
        function _free(handle::$type)
            pointer, handle.pointer = handle.pointer, C_NULL
            ccall(($(QuoteNode(free)), _library), Cint, (_Pointer,), pointer)
            return nothing
        end
    end
end

# ccall keeps each argument alive while it runs, and an argument keeps alive what it points to.
struct _Memory{T}
    items::Vector{T}
    owners::Any
end

Base.unsafe_convert(::Type{_Pointer}, handle::Handle) = handle.pointer
Base.unsafe_convert(::Type{_Pointer}, memory::_Memory) = _Pointer(pointer(memory.items))

_handle(::Type, ::Nothing) = C_NULL
_handle(::Type{T}, handle::T) where {T<:Handle} = handle
_handle(::Type{Scalar}, number::Number) = Scalar(number)

_optional(::Type, ::Nothing) = C_NULL
_optional(::Type{T}, value) where {T} = _Memory(T[value], nothing)
_optional(::Type{Cint}, dtype::Type) = _optional(Cint, _dtype(dtype))

_text(::Nothing) = C_NULL
_text(text::Union{AbstractString,Symbol}) = String(text)

# Where the schema fixes a list's length, one number stands for all.
_list(type, items, repeats=1) = items === nothing ? C_NULL : _memory(type, items isa Number ? fill(items, repeats) : items)

_memory(::Type{T}, items) where {T<:Number} = _Memory(T[item for item in items], nothing)

function _memory(::Type{T}, items) where {T<:Handle}
    owners = Any[_handle(T, item) for item in items]
    return _Memory(_Pointer[Base.unsafe_convert(_Pointer, owner) for owner in owners], owners)
end

function _memory(::Type{String}, items)
    owners = String[String(item) for item in items]
    return _Memory(Cstring[Base.unsafe_convert(Cstring, owner) for owner in owners], owners)
end

_count(::_Pointer) = -1
_count(memory::_Memory) = length(memory.items)

function _count(first::_Memory, second::_Memory)
    _count(first) == _count(second) || throw(DimensionMismatch("the two lists differ in length"))
    return _count(first)
end

_pairs(memory) = iseven(_count(memory)) ? _count(memory) ÷ 2 : throw(ArgumentError("a key has no value"))

_release(memory) = ccall((:torchart_free, _library), Cint, (_Pointer,), memory)

function _take_list(::Type{T}, memory::_Pointer, count) where {T}
    items = T[T(unsafe_load(Ptr{T <: Handle ? _Pointer : T}(memory), i)) for i in 1:count]
    _release(memory)
    return items
end

function _take_string(memory::_Pointer)
    text = unsafe_string(Ptr{UInt8}(memory))
    _release(memory)
    return text
end

const _ELEMENT_TYPES = Dict(0 => UInt8, 1 => Int8, 2 => Int16, 3 => Int32, 4 => Int64, 5 => Float16,
                            6 => Float32, 7 => Float64, 9 => ComplexF32, 10 => ComplexF64, 11 => Bool)
const _DTYPES = Dict(type => number for (number, type) in _ELEMENT_TYPES)

_dtype(number::Integer) = number
_dtype(type::Type) = get(() -> throw(ArgumentError("libtorch has no dtype for $type")), _DTYPES, type)

Scalar(value::Bool) = torchart_scalar_bool(value)
Scalar(value::Integer) = ats_int(value)
Scalar(value::Real) = ats_float(value)
Scalar(value::Complex) = torchart_scalar_complex(real(value), imag(value))

function _number(scalar::Scalar)
    type = _ELEMENT_TYPES[torchart_scalar_type(scalar)]
    type <: Integer && return type(torchart_scalar_to_int(scalar))
    return type(complex(torchart_scalar_real(scalar), torchart_scalar_imaginary(scalar)))
end

# libtorch is row-major and Julia column-major.
_reverse_axes(array::Array) = ndims(array) < 2 ? array : permutedims(array, ndims(array):-1:1)

"""
    Tensor(array)

A CPU tensor with a copy of the values, in the same shape. `Array(tensor)` is the way back.
"""
function Tensor(array::AbstractArray{T}) where {T}
    return at_tensor_of_data(_reverse_axes(Array(array)), size(array), sizeof(T), _dtype(T))
end

Base.ndims(tensor::Tensor) = Int(at_dim(tensor))
Base.size(tensor::Tensor) = ntuple(axis -> aten_size_int(tensor, axis - 1), ndims(tensor))

function Base.eltype(tensor::Tensor)
    dtype = at_scalar_type(tensor)
    return get(() -> throw(ArgumentError("Julia has no type for the dtype $dtype")), _ELEMENT_TYPES, dtype)
end

function Base.Array(tensor::Tensor)
    values = Array{eltype(tensor)}(undef, reverse(size(tensor)))
    at_copy_data(tensor, values, length(values), sizeof(eltype(values)))
    return _reverse_axes(values)
end

function Base.show(io::IO, tensor::Tensor)
    is_usable = tensor.pointer != C_NULL && at_defined(tensor) != 0
    is_usable || return print(io, "Tensor(undefined)")
    dtype = at_scalar_type(tensor)
    print(io, "Tensor(", get(_ELEMENT_TYPES, dtype, "dtype $dtype"), ", ", size(tensor), ")")
end

# The callback only collects: a Julia exception must not unwind through C++.
function _collect_parameter(name::Cstring, handle::_Pointer)
    push!(task_local_storage(:torchart_parameters), unsafe_string(name) => Tensor(handle))
    return nothing
end

function _parameters(path)
    found = Pair{String,Tensor}[]
    task_local_storage(:torchart_parameters, found) do
        callback = @cfunction(_collect_parameter, Cvoid, (Cstring, _Pointer))
        _check(ccall((:at_load_callback, _library), Cint, (Cstring, _Pointer), path, callback))
    end
    return found
end
