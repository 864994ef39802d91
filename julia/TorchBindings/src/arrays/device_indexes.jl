# Masks and indexes that are on a tensor's GPU, and stay there.

function _is_beside(@nospecialize(index), tensor::Tensor)
    _is_on_gpu(index) && ndims(index) > 0 && device(index) == device(tensor) || return false
    return eltype(index) <: Union{Bool, Int32, Int64} && eltype(tensor) <: _Computable
end

function _is_whole_mask(tensor::Tensor, @nospecialize(given::Tuple))
    length(given) == 1 && _is_beside(given[1], tensor) || return false
    return eltype(given[1]) === Bool && size(given[1]) == size(tensor)
end

"What `tensor[given...]` gives, or nothing if Julia has to see the indexes."
function _indexed_on_device(tensor::Tensor, @nospecialize(given::Tuple))
    _is_whole_mask(tensor, given) &&
        return aten_index_Tensor(_reversed(tensor), [_reversed(given[1])])
    is_far(index) = _is_beside(index, tensor) && (ndims(index) == 1 || eltype(index) !== Bool)
    all(index -> index isa Colon || _is_slice(index) || is_far(index), given) || return nothing
    result = view(tensor, map(index -> index isa Tensor ? (:) : index, given)...)
    for (axis, index) in reverse(collect(enumerate(filter(index -> !(index isa Int), given))))
        index isa Tensor || continue
        positions = _device_positions(index, size(result, axis), _is_checked(result))
        positions === nothing && throw(BoundsError(tensor, given))
        result = aten_index_select(result, axis - 1, aten_reshape(positions, [length(positions)]))
        result = aten_unflatten_int(result, axis - 1, _sizes(positions))
    end
    return result
end

"They count from 0, or are nothing if one is out of bounds. Unchecked, libtorch refuses such a one."
function _device_positions(index::Tensor, count::Int, is_checked::Bool)
    if eltype(index) === Bool
        return length(index) == count ? aten_select_int(aten_nonzero(index), 1, 0) : nothing
    end
    is_outside = is_checked && _any((index .< 1) .| (index .> count))
    return is_outside ? nothing : aten_sub_Scalar(index, 1)
end

"What `tensor[mask] .= values` writes into."
struct _Masked
    tensor::Tensor
    mask::Tensor
end

function Broadcast.materialize!(place::_Masked, @nospecialize(tree::Broadcasted))
    tensor = place.tensor
    if !isempty(_common_size(_leaves!(Any[], tree))) || _count_unknown(tree) > 0
        return Broadcast.materialize!(_Place(_resolve(tensor, (place.mask,))...), tree)
    end
    value = _assign!(similar(tensor, ()), tree)
    at_copy_(tensor, aten_where_self(place.mask, value, tensor))
    return tensor
end
