# Indexing as Julia does it: from 1, and with a copy unless it is a `view`. Gradients flow through.

Base.axes(tensor::Tensor) = map(Base.OneTo, size(tensor))
Base.axes(tensor::Tensor, axis::Integer) = Base.OneTo(size(tensor, axis))
Base.firstindex(::Tensor, axis::Integer=1) = 1
Base.lastindex(tensor::Tensor) = length(tensor)
Base.lastindex(tensor::Tensor, axis::Integer) = size(tensor, axis)

_reversed(tensor::Tensor) = aten_permute(tensor, ndims(tensor)-1:-1:0)

"Return the tensor with one dimension per index, and the indexes as numbers and vectors of numbers."
function _resolve(tensor::Tensor, given::Tuple)
    shape = CartesianIndices(size(tensor))
    indexes = map(index -> index isa Tensor ? Array(index) : index, given)
    checkbounds(Bool, shape, indexes...) || throw(BoundsError(tensor, given))
    if length(indexes) == 1 && indexes[1] isa AbstractArray{Bool}
        indexes = (findall(vec(indexes[1])),)
    end
    indexes = map(index -> index isa Base.LogicalIndex ? collect(index) : index, to_indices(shape, indexes))
    all(index -> index isa Union{Int,AbstractVector{<:Integer}}, indexes) ||
        throw(ArgumentError("a tensor takes numbers, ranges, vectors, colons and masks as indexes"))
    if length(indexes) == 1 && ndims(tensor) > 1
        return indexes[1] isa Int ? (tensor, Tuple(shape[indexes[1]])) : (aten_reshape(_reversed(tensor), [-1]), indexes)
    end
    sizes = [size(tensor, axis) for axis in eachindex(indexes)]
    return length(indexes) == ndims(tensor) ? tensor : aten_reshape(tensor, sizes), indexes
end

_is_slice(index) = index isa Int || (index isa AbstractRange && step(index) > 0)

_positions(index, like::Tensor) = aten_to_dtype_layout(Tensor(Int64[i - 1 for i in index]); device=device(like))

function _select(tensor::Tensor, indexes::Tuple)
    for axis in length(indexes):-1:1
        index = indexes[axis]
        tensor = index isa Int ? aten_select_int(tensor, axis - 1, index - 1) :
                 !_is_slice(index) ? aten_index_select(tensor, axis - 1, _positions(index, tensor)) :
                 isempty(index) ? aten_slice_Tensor(tensor, axis - 1, 0, 0) :
                 aten_slice_Tensor(tensor, axis - 1, first(index) - 1, last(index), step(index))
    end
    return tensor
end

function Base.getindex(tensor::Tensor, given...)
    tensor, indexes = _resolve(tensor, given)
    selected = _select(tensor, indexes)
    all(index -> index isa Int, indexes) || return aten_clone(selected; memory_format=0)
    value = aten_item(selected)
    return convert(get(_ELEMENT_TYPES, at_scalar_type(tensor), typeof(value)), value)
end

_is_flattened(tensor::Tensor, indexes::Tuple) = length(indexes) == 1 && ndims(tensor) > 1

function Base.view(tensor::Tensor, given...)
    resolved, indexes = _resolve(tensor, given)
    all(_is_slice, indexes) && !_is_flattened(tensor, indexes) ||
        throw(ArgumentError("a view of a tensor takes a number, a rising range or a colon for each dimension"))
    return _select(resolved, indexes)
end

function Base.setindex!(tensor::Tensor, values, given...)
    resolved, indexes = _resolve(tensor, given)
    sizes = [length(index) for index in indexes if !(index isa Int)]
    source = aten_to_dtype_layout(_operand(values, tensor); dtype=at_scalar_type(tensor), device=device(tensor))
    ndims(source) == 0 || filter(!=(1), sizes) == filter(!=(1), collect(size(source))) ||
        throw(DimensionMismatch("values of size $(size(source)) do not fit a place of size $(Tuple(sizes))"))
    shaped(shape) = ndims(source) == 0 ? source : aten_reshape(source, shape)
    if _is_flattened(tensor, indexes)
        places = CartesianIndices(size(tensor))[indexes[1]]
        aten_index_put_(tensor, [_positions((place[axis] for place in places), tensor) for axis in 1:ndims(tensor)], shaped([-1]))
    elseif all(_is_slice, indexes)
        at_copy_(_select(resolved, indexes), shaped(sizes))
    else
        along(axis) = [other == axis ? length(indexes[axis]) : 1 for other in eachindex(indexes)]
        grid = [aten_reshape(_positions(index, tensor), along(axis)) for (axis, index) in enumerate(indexes)]
        aten_index_put_(resolved, grid, shaped(collect(map(length, indexes))))
    end
    return tensor
end

"What `tensor[indexes...] .= values` writes into."
struct _Place
    tensor::Tensor
    indexes::Tuple
end

Base.dotview(tensor::Tensor, indexes...) = _Place(tensor, indexes)
