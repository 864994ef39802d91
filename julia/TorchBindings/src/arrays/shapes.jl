# Reshaping and reordering, in Julia's order of the elements.

"A copy in another shape."
_reshaped_copy(tensor::Tensor, sizes::Vector{Int}) = _unflattened(_flattened(tensor), sizes)

function _reshaped(tensor::Tensor, sizes::Vector{Int})
    filter(!=(1), sizes) == filter(!=(1), _sizes(tensor)) && return aten_view(tensor, sizes)
    flat = _reversed(tensor)
    if !aten_is_contiguous(flat) && count(!=(1), _sizes(tensor)) > 1
        flat = _scattered(tensor, Base.OneTo(length(tensor)))
    end
    return _unflattened(flat, sizes)
end

Base.reshape(tensor::Tensor, sizes...) = _reshaped(
    tensor,
    _sizes(reshape(_outline(tensor), sizes...)),
)
Base.vec(tensor::Tensor) = _reshaped(tensor, [length(tensor)])
Base.dropdims(tensor::Tensor; dims) = _reshaped(tensor, _sizes(dropdims(_outline(tensor); dims)))

function Base.permutedims(tensor::Tensor, order)
    length(order) == ndims(tensor) && isperm(order) ||
        throw(ArgumentError("$order is no permutation of $(ndims(tensor)) dimensions"))
    return _fresh(aten_permute(tensor, Int[axis - 1 for axis in order]))
end

function Base.permutedims(tensor::Tensor)
    _is_row(tensor) && return aten_t(tensor)
    return ndims(tensor) == 1 ? aten_unsqueeze(tensor, 0) : permutedims(tensor, (2, 1))
end

"""
Do what `f` does to arrays, if it only moves elements about and may add zeros. It is called with
the elements' numbers, and so Julia itself decides where each goes.
"""
function _rearranged(@nospecialize(f), @nospecialize(given...))
    operands = map(_united, given)
    like, type = _first_tensor(operands), _joined_type(operands)
    pieces, numbered, count = Tensor[_as_tensor([false], type, like)], Any[], 0
    for operand in operands
        numbers = collect((count + 1):(count + length(operand)))
        push!(numbered, operand isa Number ? numbers[1] : reshape(numbers, size(operand)))
        _is_row(operand) && (numbered[end] = transpose(numbers))
        push!(pieces, _as_tensor(operand, type, like)[:])
        count += length(operand)
    end
    moved = f(numbered...)
    result = _gather(_concatenated(pieces, 1), Array(moved) .+ 1)
    return _like_row(result, moved)
end

function Base.reverse(tensor::Tensor; dims = :)
    reverse(_outline(tensor); dims)
    eltype(tensor) <: _Computable || return _rearranged(numbers -> reverse(numbers; dims), tensor)
    return aten_flip(tensor, _reduced_axes(tensor, dims))
end

Base.reverse!(tensor::Tensor; dims = :) = _assign!(tensor, reverse(tensor; dims))

for f in (:circshift, :repeat, :rotl90, :rotr90, :rot180)
    @eval function Base.$f(tensor::Tensor, arguments...; keywords...)
        return _rearranged(numbers -> $f(numbers, arguments...; keywords...), tensor)
    end
end

# Slices

function Base.eachslice(tensor::Tensor; dims::Integer)
    dims <= ndims(tensor) || throw(DimensionMismatch("the tensor has no dimension $dims"))
    return Tensor[selectdim(tensor, dims, index) for index in axes(tensor, dims)]
end

function _require_matrix(tensor::Tensor)
    ndims(tensor) in (1, 2) ||
        throw(DimensionMismatch("a tensor of size $(size(tensor)) has no rows or columns"))
    return ndims(tensor) == 1 ? aten_unsqueeze(tensor, 1) : tensor
end

Base.eachrow(tensor::Tensor) = eachslice(_require_matrix(tensor); dims = 1)
Base.eachcol(tensor::Tensor) = eachslice(_require_matrix(tensor); dims = 2)
