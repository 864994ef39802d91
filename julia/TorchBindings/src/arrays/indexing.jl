# Indexing as Julia does it: from 1, and with a copy unless it is a `view`. Gradients flow through.

"Numbers that count from 1 as a tensor that counts from 0, on the device of `like`."
_positions(index::AbstractArray, like::Tensor) = _beside(Tensor(Int64[i - 1 for i in index]), like)

"The elements at these linear indexes, in their shape."
function _gather(tensor::Tensor, @nospecialize(linear::AbstractArray))
    by_rows = ndims(linear) < 2 ? linear : permutedims(linear, ndims(linear):-1:1)
    return aten_view(_take(tensor, vec(collect(Int, by_rows))), Int[size(linear)...])
end

"An element's place in its storage, or -1 if the indexes are not in bounds."
@inline function _offset(facts::_Facts, indexes::NTuple{N, Int}) where {N}
    offset, rest = facts.offset, N == 1 ? indexes[1] - 1 : 0
    rest < 0 && return -1
    for axis in 1:max(N, facts.rank)
        size = axis <= facts.rank ? unsafe_load(facts.sizes, axis) : 1
        size == 0 && return -1
        rest, index = N == 1 ? divrem(rest, size) : (0, axis <= N ? indexes[axis] - 1 : 0)
        (0 <= index < size && (N == 1 || axis <= N || size == 1)) || return -1
        axis <= facts.rank && (offset += index * unsafe_load(facts.strides, axis))
    end
    return rest == 0 ? offset : -1
end

_load(::Type{T}, start::_Pointer, offset::Int) where {T} = unsafe_load(Ptr{T}(start), offset + 1)

function Base.getindex(tensor::Tensor, indexes::Vararg{Int, N}) where {N}
    facts = _facts(tensor)
    # `t[]` is how a user asks for the plain number.
    N > 0 && _is_tracked(facts) && return Base.invokelatest(_tracked_element, tensor, indexes)
    if facts.is_readable != 0
        GC.@preserve tensor begin
            offset, type = _offset(facts, indexes), _element_type(facts.dtype)
            offset < 0 && throw(BoundsError(tensor, indexes))
            type === Float32 && return _load(Float32, facts.storage_start, offset)
            type === Float64 && return _load(Float64, facts.storage_start, offset)
            type === Int64 && return _load(Int64, facts.storage_start, offset)
            return _load(eltype(tensor), facts.storage_start, offset)
        end
    end
    return Base.invokelatest(_element, tensor, indexes)
end

function _element(tensor::Tensor, @nospecialize(indexes::Tuple))
    if _is_scattered(tensor)
        checkbounds(Bool, _outline(tensor), indexes...) || throw(BoundsError(tensor, indexes))
        source, linear = _located(tensor, Int[LinearIndices(size(tensor))[indexes...]])
        return linear[1] == 0 ? zero(eltype(source)) : aten_detach(source)[linear[1]]
    end
    return only(Array(_select(_resolve(tensor, indexes)...)))
end

"Check the indexes. Return a tensor with a dimension for each, and them as numbers and arrays."
function _resolve(tensor::Tensor, @nospecialize(given::Tuple))
    outline = _outline(tensor)
    plain = map(index -> index isa Tensor ? _copy_for("these indexes", index) : index, given)
    checkbounds(Bool, outline, plain...) || throw(BoundsError(tensor, given))
    indexes = Any[]
    for index in to_indices(outline, plain)
        push!(indexes, index isa Base.LogicalIndex ? collect(index) : index)
    end
    if any(index -> !(eltype(index) <: Integer), indexes)
        return tensor, Any[LinearIndices(outline)[plain...]]
    elseif length(indexes) == 1 && ndims(tensor) > 1
        indexes[1] isa Int || return tensor, indexes
        indexes = Any[Tuple(CartesianIndices(outline)[indexes[1]])...]
    end
    length(indexes) == ndims(tensor) && return tensor, indexes
    return aten_view(tensor, Int[size(tensor, axis) for axis in eachindex(indexes)]), indexes
end

_is_slice(@nospecialize(index)) = index isa Int || (index isa AbstractRange && step(index) > 0)
_are_slices(tensor::Tensor, indexes::Vector{Any}) = length(indexes) == ndims(tensor) &&
    all(_is_slice, indexes)

"The view that numbers and rising ranges give."
function _select(tensor::Tensor, indexes::Vector{Any})
    for axis in length(indexes):-1:1
        index = indexes[axis]
        if index isa Int
            tensor = aten_select_int(tensor, axis - 1, index - 1)
        else
            start, stop = isempty(index) ? (0, 0) : (Int(first(index)) - 1, Int(last(index)))
            tensor = aten_slice_Tensor(tensor, axis - 1, start, stop, Int(step(index)))
        end
    end
    return isempty(indexes) ? aten_alias(tensor) : tensor
end

_linear(tensor::Tensor, indexes::Vector{Any}) = collect(LinearIndices(size(tensor))[indexes...])

function Base.getindex(tensor::Tensor, @nospecialize(given...))
    result = _indexed(tensor, given)
    is_whole_row = result isa Tensor && length(given) == 2 && given[1] isa Colon
    return is_whole_row ? _like_row(result, tensor) : result
end

function _indexed(tensor::Tensor, @nospecialize(given::Tuple))
    given === (:,) && return _flattened(tensor)
    result = any(_is_on_gpu, given) ? _indexed_on_device(tensor, given) : nothing
    result === nothing || return result
    resolved, indexes = _resolve(tensor, given)
    all(index -> index isa Int, indexes) && return resolved[indexes..., 1]
    _are_slices(resolved, indexes) && return _fresh(_select(resolved, indexes))
    is_by_axis = length(indexes) == ndims(resolved) && eltype(tensor) <: _Computable
    is_by_axis &= !_is_scattered(tensor)
    if !(is_by_axis && all(index -> index isa Union{Int, AbstractVector}, indexes))
        return _gather(resolved, _linear(resolved, indexes))
    end
    # The slices come first, as they copy nothing.
    slices = Any[
        _is_slice(index) ? index : axes(resolved, axis)
        for (axis, index) in enumerate(indexes)
    ]
    result = _select(resolved, slices)
    for (axis, index) in enumerate(filter(index -> !(index isa Int), indexes))
        _is_slice(index) ||
            (result = aten_index_select(result, axis - 1, _positions(index, tensor)))
    end
    return result
end

function Base.view(tensor::Tensor, @nospecialize(given...))
    resolved, indexes = _resolve(tensor, given)
    _are_slices(resolved, indexes) && return _select(resolved, indexes)
    length(indexes) == 1 && _is_slice(indexes[1]) && return _select(vec(tensor), indexes)
    all(allunique, indexes) ||
        throw(ArgumentError(
            "a view of a tensor cannot have an element twice; index it to get a copy",
        ))
    return _scattered(tensor, view(LinearIndices(size(resolved)), map(copy, indexes)...))
end

Base.maybeview(tensor::Tensor, indexes...) = view(tensor, indexes...)
Base.maybeview(tensor::Tensor, indexes::Union{Number, Base.AbstractCartesianIndex}...) = tensor[
    indexes...,
]

function Base.selectdim(tensor::Tensor, axis::Integer, index)
    selectdim(_outline(tensor), axis, index)
    return view(tensor, (each == axis ? index : (:) for each in 1:ndims(tensor))...)
end

function Base.setindex!(tensor::Tensor, @nospecialize(values), @nospecialize(given...))
    resolved, indexes = _resolve(tensor, given)
    is_single = all(index -> index isa Int, indexes)
    if values isa Number || (values isa Tensor && ndims(values) == 0)
        is_single || _refuse_form("`t[indexes...] = number`", "`t[indexes...] .= number`")
    else
        setindex!(_outline(resolved), _outline(values), indexes...)
    end
    _store!(resolved, indexes, _source_for(tensor, values))
    return tensor
end

"Write one value everywhere, or as many values as there are places, in Julia's order."
function _store!(tensor::Tensor, indexes::Vector{Any}, values::Tensor)
    if _are_slices(tensor, indexes)
        place = _select(tensor, indexes)
        is_shaped = ndims(values) == 0 || _sizes(values) == _sizes(place)
        return at_copy_(place, is_shaped ? values : _reshaped_copy(values, _sizes(place)))
    end
    linear = vec(_linear(tensor, indexes))
    values = ndims(values) == 0 ? aten_expand(values, [length(linear)]) : values[:]
    if !allunique(linear)
        # The last value wins, which libtorch does not promise.
        kept = unique(i -> linear[i], length(linear):-1:1)
        linear, values = linear[kept], values[kept]
    end
    return _put!(tensor, linear, values)
end
