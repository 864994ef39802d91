# The elements of a tracked tensor. Each is a tensor with no dimensions, and so keeps its gradient.

_tracked_element(tensor::Tensor, @nospecialize(indexes::Tuple)) = _fresh(_select(_resolve(
    tensor,
    indexes,
)...))

"The elements in an array of the same size. They are plain numbers unless the tensor is tracked."
function _elements(tensor::Tensor)
    _is_tracked(tensor) || return Array(tensor)
    return reshape(aten_unbind_int(_flattened(tensor), 0), size(tensor))
end

_is_element(@nospecialize(item)) = item isa Number || item isa Tensor && ndims(item) == 0

"Whether this is an array such as `[x[2], -x[1], 0]`, which stands for a tensor."
function _is_of_elements(@nospecialize(value))
    value isa AbstractArray && Tensor <: eltype(value) || return false
    return any(item -> item isa Tensor, value) && all(_is_element, value)
end

"An array of elements as one tensor. Anything else stays as it is."
_united(@nospecialize(value)) = _is_of_elements(value) ? Base.invokelatest(_stacked, value) : value

function _stacked(@nospecialize(array::AbstractArray))
    items = vec(collect(Any, array))
    like, type = _first_tensor(items), _joined_type(items)
    flat = aten_stack(Tensor[_as_tensor(item, type, like) for item in items], 0)
    return _like_row(_unflattened(flat, _sizes(array)), array)
end

function Tensor(array::Union{AbstractArray{Tensor}, AbstractArray{Any}})
    _is_of_elements(array) && return _stacked(array)
    throw(ArgumentError(
        "a tensor cannot hold a $(eltype(array)). To join tensors that have dimensions, write stack(list) or reduce(vcat, list).",
    ))
end

# So that Julia's generic code can fill and add up an array of elements.
Base.convert(::Type{Tensor}, number::Number) = Tensor(number)
Base.zero(::Type{Tensor}) = Tensor(false)
Base.one(::Type{Tensor}) = Tensor(true)

"The tensor, unless its values would leave their gradient behind in a `type`."
function _leaving_nothing(tensor::Tensor, @nospecialize(type::Type))
    _is_tracked(tensor) && !(type <: Integer) || return tensor
    throw(ArgumentError(
        "a $type cannot keep the gradient of a tensor. To keep it, compute with tensors, and write " *
            "into one such as `zero(t)`. To leave it behind, write `t[]` for the number, " *
            "`Array(t)` or `detach(t)`, or compute inside `no_grad`.",
    ))
end

Base.detach(tensor::Tensor) = _like_row(aten_detach(tensor), tensor)
