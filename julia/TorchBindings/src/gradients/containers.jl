# Taking tuples, dictionaries, lists and models apart, and building them again from other tensors.

"The container that a value stands for. A model stands for its parameters."
_contents(@nospecialize(value)) = _united(value)

"What is like `value`, and stands for these contents."
_refilled(@nospecialize(value), @nospecialize(contents)) = contents

"A container. Each child is a branch too, or the number of a leaf."
struct _Branch
    value::Any
    contents::Any
    children::Vector{Any}
end

_is_inexact(@nospecialize(leaf)) = leaf isa Union{Tensor, Number, AbstractArray{<:Number}} &&
    real(eltype(leaf)) <: AbstractFloat

"Add what a value holds to `leaves`. A container with no tensor and no floating-point number is one leaf."
function _take_apart!(leaves::Vector{Any}, @nospecialize(value))
    contents, before = _contents(value), length(leaves)
    is_list = contents isa AbstractArray && !(eltype(contents) <: Number)
    is_list ||
        contents isa Union{Tuple, NamedTuple, AbstractDict} ||
        return length(push!(leaves, contents))
    children = Any[_take_apart!(leaves, contents[key]) for key in vec(collect(keys(contents)))]
    is_wanted = any(leaf -> leaf isa Tensor || _is_inexact(leaf), leaves[(before + 1):end])
    return is_wanted ?
        _Branch(value, contents, children) :
        length(push!(resize!(leaves, before), value))
end

"Without `refills`, a model comes back as its contents."
function _rebuilt(@nospecialize(node), leaves::Vector{Any}, refills::Bool = true)
    node isa _Branch || return leaves[node]
    items, old = Any[_rebuilt(child, leaves, refills) for child in node.children], node.contents
    if old isa AbstractDict
        new = empty(old, keytype(old), eltype(_narrowed(items)))
        for key in keys(old)
            new[key] = popfirst!(items)
        end
    elseif old isa AbstractArray
        new = reshape(_narrowed(items), size(old))
    else
        new = old isa Tuple ? (items...,) : NamedTuple{keys(old)}((items...,))
    end
    return refills ? Base.invokelatest(_refilled, node.value, new) : new
end

"Write the parts of `given` to the places of a node's leaves. Nothing stands for all below it."
function _spread!(places::Vector{Any}, @nospecialize(node), @nospecialize(given))
    given === nothing && return places
    node isa _Branch || return setindex!(places, _united(given), node)
    is_named = node.contents isa AbstractDict ||
        node.contents isa NamedTuple && given isa NamedTuple
    (
        is_named ?
            issubset(keys(given), keys(node.contents)) :
            length(given) == length(node.children)
    ) ||
        throw(ArgumentError("the gradient has other parts than the result"))
    for (i, key) in enumerate(keys(node.contents))
        _spread!(places, node.children[i], is_named ? get(given, key, nothing) : given[i])
    end
    return places
end
