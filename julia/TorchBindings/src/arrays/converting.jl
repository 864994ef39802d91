# Between element types, devices, numbers and arrays. As in Julia, an inexact integer is an error.

function _cast(tensor::Tensor, @nospecialize(type::Type))
    eltype(tensor) === type && return tensor
    return aten_to_dtype(_dequantized(tensor), _available(type, tensor))
end

_dequantized(tensor::Tensor) = startswith(String(nameof(eltype(tensor))), 'Q') ?
    aten_dequantize_self(tensor) :
    tensor

function _beside(tensor::Tensor, like::Tensor)
    _facts(like).is_readable != 0 && _facts(tensor).is_readable != 0 && return tensor
    fitting = _cast(tensor, _available(eltype(tensor), like))
    return aten_to_dtype_layout(fitting; device = device(like))
end

function _holds_all(@nospecialize(to::Type), @nospecialize(from::Type))
    to <: Complex && return true
    to <: Integer || return !(from <: Complex)
    return from <: Integer && typemin(to) <= typemin(from) && typemax(from) <= typemax(to)
end

"Like `convert` for each element. The result may be the tensor itself."
function _converted(tensor::Tensor, @nospecialize(type::Type))
    _holds_all(type, eltype(tensor)) && return _cast(tensor, type)
    return Base.invokelatest(_converted_exactly, tensor, type)::Tensor
end

function _converted_exactly(tensor::Tensor, @nospecialize(type::Type))
    from = eltype(tensor)
    if from <: Complex
        _any(_not_equal(aten_imag(tensor), 0)) &&
            return _in_julia(x -> type.(x), tensor; name = type)
        return _converted(aten_real(tensor), type)
    end
    x = aten_detach(from <: NarrowFloat ? _cast(tensor, Float32) : _dequantized(tensor))
    is_doubtful = _has_values(x) &&
        _any((x .< typemin(type)) .| (x .> typemax(type)) .| (x .!= trunc.(x)))
    return is_doubtful ?
        _in_julia(x -> broadcast(type, x), tensor; name = type) :
        _cast(tensor, type)
end

_not_equal(tensor::Tensor, number::Int) = aten_ne_Scalar(tensor, number)

"A number as a tensor with no dimensions, on the device of `like`."
function _constant(@nospecialize(number::Number), @nospecialize(type::Type), like::Tensor)
    type = _available(type, like)
    value = convert(type, number)
    type <: _Computable || return _beside(Tensor(fill(value)), like)
    return _constant(Scalar(value)::Scalar, _dtype(type), like)
end
_constant(value::Scalar, dtype::Int, like::Tensor) = aten_scalar_tensor(
    value;
    dtype,
    device = device(like),
)

"A number, an array or a tensor as a tensor of this type. An array goes to the device of `like`."
function _as_tensor(@nospecialize(value), @nospecialize(type::Type), like::Tensor)
    value isa Number && return _constant(value, type, like)
    value = _united(value)
    value isa Tensor || return _beside(Tensor(convert(Array{type}, value)), like)
    return _converted(ndims(value) == 0 ? _beside(value, like) : value, type)::Tensor
end

"What is to be written into `target`, in its type, on its device, and in other memory."
function _source_for(target::Tensor, @nospecialize(values))
    source = _beside(_as_tensor(values, eltype(target), target), target)
    return _may_overlap(source, target) ? _fresh(source) : source
end

Tensor(number::Number) = Tensor(fill(number))
Tensor(tensor::Tensor) = copy(tensor)

Base.Array{T}(tensor::Tensor) where {T} = convert(Array{T}, Array(tensor))
Base.Array{T, N}(tensor::Tensor) where {T, N} = convert(Array{T, N}, Array(tensor))
(::Type{Array{T, N} where {T}})(tensor::Tensor) where {N} = convert(
    Array{T, N} where {T},
    Array(tensor),
)
Base.convert(::Type{T}, tensor::Tensor) where {T <: Array} = T(_leaving_nothing(tensor, T))

_require_number(number::Number, _) = number
function _require_number(tensor::Tensor, @nospecialize(f))
    ndims(tensor) == 0 && return tensor
    throw(ArgumentError(
        "$f needs one number, and got a tensor of size $(size(tensor)). Write $f.(t).",
    ))
end

(::Type{T})(tensor::Tensor) where {T <: Number} = T(_leaving_nothing(
    _require_number(tensor, T),
    T,
)[])
Base.convert(::Type{T}, tensor::Tensor) where {T <: Number} = T(tensor)

# As for an Array, these give the tensor itself if nothing has to change.
Base.float(tensor::Tensor) = _like_row(_cast(tensor, float(eltype(tensor))), tensor)
Base.complex(tensor::Tensor) = _like_row(_cast(tensor, complex(eltype(tensor))), tensor)
Base.real(tensor::Tensor) = eltype(tensor) <: Real ? tensor : _each(real, tensor)
Base.conj(tensor::Tensor) = eltype(tensor) <: Real ? tensor : _each(conj, tensor)
Base.imag(tensor::Tensor) = _each(imag, tensor)

function Base.similar(tensor::Tensor, @nospecialize(arguments...))
    has_type = !isempty(arguments) && arguments[1] isa Type
    outline = similar(_outline(tensor), arguments[(1 + has_type):end]...)
    dtype = _dtype(has_type ? arguments[1] : eltype(tensor))
    result = aten_empty_memory_format(Int[size(outline)...]; dtype, device = device(tensor))
    return length(arguments) == has_type ? _like_row(result, tensor) : result
end

Base.zero(tensor::Tensor) = fill!(similar(tensor), false)
Base.fill!(tensor::Tensor, value) = _assign!(
    tensor,
    value isa Tensor ? _require_number(value, fill!) : value::Number,
)

function Base.copyto!(target::Tensor, source::Union{Tensor, AbstractArray})
    size(target) == size(source) && return _assign!(target, source)
    return setindex!(target, source[:], 1:length(source))
end

function Base.copy!(target::Tensor, source::Union{Tensor, AbstractArray})
    size(target) == size(source) || throw(DimensionMismatch("the two sizes differ"))
    return _assign!(target, source)
end

Base.copyto!(target::AbstractArray, source::Tensor) = copyto!(target, _elements(source))

"""
    to!(tensor, device)
    to!(tensor, type)

Move a tensor to a device such as "cuda", or give it another element type. It then no longer shares
memory with its views. A tensor that is being trained can still be trained.
"""
function to!(tensor::Tensor, wanted::Union{AbstractString, Symbol, Type})
    moved = wanted isa Type ?
        _converted(tensor, _required(wanted, tensor)) :
        aten_to_dtype_layout(tensor; device = wanted)
    eltype(moved) === eltype(tensor) && device(moved) == device(tensor) && return tensor
    _may_overlap(moved, tensor) && (moved = _fresh(moved))
    if aten_is_leaf(tensor) && at_requires_grad(tensor) != 0
        moved = aten_requires_grad_(aten_detach(moved))
    end
    _exchange!(tensor, moved)
    return tensor
end
