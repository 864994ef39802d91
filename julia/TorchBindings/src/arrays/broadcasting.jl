# Dotted expressions. Julia gives the whole tree, and each of its steps is computed on its own.

struct _Style <: Broadcast.BroadcastStyle end

Broadcast.broadcastable(tensor::Tensor) = tensor
Broadcast.BroadcastStyle(::Type{Tensor}) = _Style()
Broadcast.BroadcastStyle(style::_Style, ::Broadcast.AbstractArrayStyle) = style
Broadcast.BroadcastStyle(style::_Style, ::Broadcast.Style{Tuple}) = style

function _leaves!(leaves::Vector{Any}, @nospecialize(node))
    node isa Broadcasted || return push!(leaves, node)
    for i in 1:nfields(node.args)
        _leaves!(leaves, getfield(node.args, i))
    end
    return leaves
end

function _count_unknown(@nospecialize(node))::Int
    node isa Broadcasted || return 0
    count = Int(!_has_rules(node.f))
    for i in 1:nfields(node.args)
        count += _count_unknown(getfield(node.args, i))
    end
    return count
end

function _common_size(leaves::Vector{Any})
    common = Int[]
    for leaf in leaves, (axis, size) in enumerate(_sizes(leaf))
        axis > length(common) && push!(common, 1)
        common[axis] == 1 && (common[axis] = size)
        size in (1, common[axis]) ||
            throw(DimensionMismatch("dimension $axis has the lengths $(common[axis]) and $size"))
    end
    return common
end

# Julia lines shapes up by their first dimensions, and libtorch by their last.
function _padded(tensor::Tensor, rank::Int)
    (ndims(tensor) == 0 || ndims(tensor) == rank) && return tensor
    sizes = _sizes(tensor)
    return aten_view(tensor, Int[get(sizes, axis, 1) for axis in 1:rank])
end

"A value as an operand of a step."
function _aligned(@nospecialize(value), sizes::Vector{Int}, like::Tensor)
    value isa Ref && (_is_element(value[]) ? (value = value[]) : return value)
    value = _united(value isa Tuple ? collect(value) : value)
    value isa Tensor && return _padded(_gathered(value), length(sizes))
    value isa AbstractArray || return value isa Number ? value : Ref(value)
    haskey(_DTYPES, eltype(value)) || return value
    return _padded(_beside(Tensor(value), like), length(sizes))
end

_with_arrays(@nospecialize(node)) = node isa Broadcasted ?
    Broadcasted(node.f, map(_with_arrays, node.args)) :
    _as_array(node)

"Have Julia compute a tree, once for each element of the result, as it may draw random numbers."
function _each_in_julia(@nospecialize(node::Broadcasted), sizes::Vector{Int}, like::Tensor)
    _note_copy(node.f, _leaves!(Any[], node))
    everywhere = Array{Nothing}(undef, sizes...)
    values = broadcast((value, _) -> value, _with_arrays(node), everywhere)
    return _as_result(values, like, node.f)
end

function _evaluate(@nospecialize(node), sizes::Vector{Int}, like::Tensor)
    node isa Broadcasted || return _aligned(node, sizes, like)
    leaves, unknown = _leaves!(Any[], node), _count_unknown(node)
    has_tensor = any(leaf -> leaf isa Tensor, leaves)
    if !has_tensor && unknown == 0
        return _aligned(Broadcast.materialize(node), sizes, like)
    elseif (!_has_rules(node.f) || unknown > 1) && !any(_is_tracked, leaves)
        is_here = _is_on_host(like) && !Base.invokelatest(_captures_tracked, node)::Bool
        (is_here || !has_tensor) && return Base.invokelatest(_each_in_julia, node, sizes, like)
    end
    operands = Any[_evaluate(getfield(node.args, i), sizes, like) for i in 1:nfields(node.args)]
    return _has_rules(node.f) ?
        _elementwise(node.f, operands) :
        Base.invokelatest(_own_function, node.f, operands, sizes, like)
end

"The tree with `replacement` of each part for which `is_replaced` holds, from left to right."
function _replacing(@nospecialize(replacement), @nospecialize(is_replaced), @nospecialize(node))
    is_replaced(node) && return replacement(node)
    node isa Broadcasted || return node
    parts = Any[
        _replacing(replacement, is_replaced, getfield(node.args, i))
        for i in 1:nfields(node.args)
    ]
    return Broadcasted(node.f, (parts...,))
end

function _may_draw(@nospecialize(node))
    return _count_unknown(node) > 0 &&
        !any(leaf -> leaf isa Tensor || _is_tracked(leaf), _leaves!(Any[], node))
end

"Julia draws all random numbers for one element before the next, and each step here would draw its own."
function _evaluate_whole(@nospecialize(tree), sizes::Vector{Int}, like::Tensor)
    _count_unknown(tree) > 1 || return _evaluate(tree, sizes, like)
    return Base.invokelatest(_evaluate_drawn, tree, sizes, like)
end

function _evaluate_drawn(@nospecialize(tree), sizes::Vector{Int}, like::Tensor)
    draws = Any[]
    _replacing(node -> push!(draws, node)[end], _may_draw, tree)
    length(draws) < 2 && return _evaluate(tree, sizes, like)
    drawn = broadcast((_, values...) -> values, Array{Nothing}(undef, sizes...), draws...)
    arrays = Any[isempty(sizes) ? drawn[i] : getindex.(drawn, i) for i in eachindex(draws)]
    return _evaluate(_replacing(_ -> popfirst!(arrays), _may_draw, tree), sizes, like)
end

function _materialize(@nospecialize(tree::Broadcasted))
    leaves = _leaves!(Any[], tree)
    if any(leaf -> leaf isa Tuple, leaves) &&
            all(leaf -> leaf isa Tuple || isempty(_sizes(leaf)), leaves)
        throw(ArgumentError(
            "this would give a tuple of numbers; write t[] for the tensor's number",
        ))
    end
    result = _evaluate_whole(tree, _common_size(leaves), _first_tensor(leaves))::Tensor
    storage = _facts(result).storage
    is_shared = any(leaf -> leaf isa Tensor && _facts(leaf).storage == storage, leaves)
    return is_shared ? _fresh(result) : result
end

Broadcast.materialize(@nospecialize(tree::Broadcasted{_Style})) = _materialize(tree)
Base.copy(@nospecialize(tree::Broadcasted{_Style})) = _materialize(tree)

"What `target .= values` does."
function _assign!(target::Tensor, @nospecialize(values))
    sizes = _sizes(target)
    leaves = _leaves!(Any[target], values)
    common = _common_size(leaves)
    all(axis -> common[axis] == get(sizes, axis, 1), eachindex(common)) ||
        throw(DimensionMismatch(
            "values of size $(Tuple(common)) do not fit a place of size $(size(target))",
        ))
    # The gradient may need the values that are about to be overwritten.
    is_overwritten = leaf -> leaf isa Tensor && _may_overlap(leaf, target)
    any(_is_tracked, leaves) && (values = _replacing(copy, is_overwritten, values))
    computed = _evaluate_whole(values, sizes, target)
    computed isa Ref && throw(ArgumentError("a tensor cannot hold a $(typeof(computed[]))"))
    at_copy_(target, _source_for(target, computed))
    return target
end

"What `tensor[indexes...] .= values` writes into, if no view can stand for it."
struct _Place
    tensor::Tensor
    indexes::Vector{Any}
end

function Base.dotview(tensor::Tensor, @nospecialize(given...))
    _is_whole_mask(tensor, given) && return _Masked(tensor, given[1])
    resolved, indexes = _resolve(tensor, given)
    all(index -> index isa Int, indexes) && return aten_detach(resolved)[indexes...]
    return _are_slices(resolved, indexes) ? _select(resolved, indexes) : _Place(resolved, indexes)
end

function Broadcast.materialize!(place::_Place, @nospecialize(tree::Broadcasted))
    filled = _assign!(similar(place.tensor, size(_linear(place.tensor, place.indexes))), tree)
    _store!(place.tensor, place.indexes, filled)
    return filled
end

Broadcast.materialize!(target::Tensor, @nospecialize(tree::Broadcasted)) = _assign!(target, tree)

function Broadcast.materialize!(::_Style, target::AbstractArray, @nospecialize(tree::Broadcasted))
    return Broadcast.materialize!(target, _with_arrays(tree))
end

function Base.map(f, tensor::Tensor, others::Union{Tensor, AbstractArray}...)
    all(other -> size(other) == size(tensor), others) ||
        throw(DimensionMismatch("map needs tensors of one size"))
    return _like_row(broadcast(f, tensor, others...), tensor, others...)
end
