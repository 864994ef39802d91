# Going through the elements, in Julia's order.

function Base.iterate(tensor::Tensor, index::Int = 1)
    return index > length(tensor) ? nothing : (tensor[index], index + 1)
end

Base.keys(tensor::Tensor) = keys(_outline(tensor))
Base.eachindex(tensor::Tensor) = Base.OneTo(length(tensor))
Base.LinearIndices(tensor::Tensor) = LinearIndices(size(tensor))
Base.CartesianIndices(tensor::Tensor) = CartesianIndices(size(tensor))
Base.pairs(tensor::Tensor) = pairs(_elements(tensor))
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
Base.Generator(f, tensor::Tensor) = Base.Generator(f, _elements(tensor))
Base.Generator(::Type{T}, tensor::Tensor) where {T} = Base.Generator(T, _elements(tensor))
Base.enumerate(tensor::Tensor) = enumerate(_elements(tensor))
for f in (:take, :drop, :partition)
    @eval Iterators.$f(tensor::Tensor, count::Integer) = Iterators.$f(_elements(tensor), count)
end
for f in (:(Base.zip), :(Iterators.product)), (left, right) in _MIXED
    @eval $f(a::$left, b::$right, others...) = $f(map(_as_array, (a, b, others...))...)
end
