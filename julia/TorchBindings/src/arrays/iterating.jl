# Going through the elements, in Julia's order.

function _iterated(tensor::Tensor)
    _is_tracked(tensor) || _note_copy("iteration", (tensor,))
    return _elements(tensor)
end

function Base.iterate(tensor::Tensor, index::Int = 1)
    index == 1 && !_is_tracked(tensor) && _note_copy("iteration", (tensor,))
    return index > length(tensor) ? nothing : (tensor[index], index + 1)
end

Base.keys(tensor::Tensor) = keys(_outline(tensor))
Base.eachindex(tensor::Tensor) = Base.OneTo(length(tensor))
Base.LinearIndices(tensor::Tensor) = LinearIndices(size(tensor))
Base.CartesianIndices(tensor::Tensor) = CartesianIndices(size(tensor))
Base.pairs(tensor::Tensor) = pairs(_iterated(tensor))
Base.checkbounds(::Type{Bool}, tensor::Tensor, indexes...) = checkbounds(
    Bool,
    _outline(tensor),
    indexes...,
)
Base.checkbounds(tensor::Tensor, indexes...) = (_resolve(tensor, indexes); nothing)
Base.first(tensor::Tensor, count::Integer) = tensor[first(1:length(tensor), count)]
Base.last(tensor::Tensor, count::Integer) = tensor[last(1:length(tensor), count)]

Base.IteratorSize(tensor::Tensor) = Base.HasShape{ndims(tensor)}()
Base.IteratorEltype(::Tensor) = Base.HasEltype()
Base.IteratorEltype(::Type{Tensor}) = Base.EltypeUnknown()

# The type does not tell the rank, and a guess would give a result the wrong shape.
function Base.IteratorSize(::Type{Tensor})
    throw(ArgumentError(
        "this iterator has to know a tensor's shape from its type. Give it Array(t).",
    ))
end

# So the usual iterators go over a copy.
Base.Generator(f, tensor::Tensor) = Base.Generator(f, _iterated(tensor))
Base.Generator(::Type{T}, tensor::Tensor) where {T} = Base.Generator(T, _iterated(tensor))
Base.enumerate(tensor::Tensor) = enumerate(_iterated(tensor))
for f in (:take, :drop, :partition)
    @eval Iterators.$f(tensor::Tensor, count::Integer) = Iterators.$f(_iterated(tensor), count)
end
for f in (:(Base.zip), :(Iterators.product)), (left, right) in _MIXED
    @eval $f(a::$left, b::$right, others...) = $f(map(
        each -> _as_array(each, _iterated),
        (a, b, others...),
    )...)
end
