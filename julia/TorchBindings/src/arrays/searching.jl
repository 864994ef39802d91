# Sorting and searching. Positions come back as Julia's indexes, and values as tensors.

function Base.sort(tensor::Tensor; dims = nothing, rev::Bool = false, keywords...)
    is_valid = ndims(tensor) == 1 ?
        dims === nothing :
        dims isa Integer && 1 <= dims <= ndims(tensor)
    is_valid || throw(ArgumentError("sort takes no dims for a vector, and one dimension otherwise"))
    axis = something(dims, 1)
    isempty(tensor) && dims !== nothing && return _in_julia(array -> sort(array; dims), tensor)
    if isempty(keywords) && eltype(tensor) <: _Computable && eltype(tensor) <: Real
        return first(aten_sort_stable(tensor; stable = true, dim = axis - 1, descending = rev))
    end
    values = _copy_for("sort with these keywords", tensor)
    order = numbers -> numbers[sortperm(values[numbers]; rev, keywords...)]
    return _gather(tensor, mapslices(order, collect(LinearIndices(values)); dims = axis))
end

Base.sort!(tensor::Tensor; keywords...) = _assign!(tensor, sort(tensor; keywords...))

for (f, position) in (:findmax => :argmax, :findmin => :argmin)
    @eval function Base.$f(tensor::Tensor; dims = :)
        index = $position(tensor; dims)
        return (dims isa Colon ? _fresh(view(tensor, index)) : tensor[index]), index
    end
end

Base.filter(f, tensor::Tensor) = tensor[findall(f, vec(_copy_for(filter, tensor)))]

function Base.unique(tensor::Tensor)
    values = _copy_for(unique, tensor)
    return tensor[unique(i -> values[i], 1:length(values))]
end

for f in (
        :argmax,
        :argmin,
        :sortperm,
        :issorted,
        :findall,
        :findfirst,
        :findlast,
        :allunique,
        :isreal,
    )
    @eval Base.$f(tensor::Tensor; keywords...) = $f(_copy_for($f, tensor); keywords...)
end
for f in (:findall, :findfirst, :findlast)
    @eval Base.$f(test::Function, tensor::Tensor) = $f(test, _copy_for($f, tensor))
end
for f in (:searchsorted, :searchsortedfirst, :searchsortedlast, :partialsortperm)
    @eval Base.$f(tensor::Tensor, item; keywords...) = $f(
        _copy_for($f, tensor),
        _plain(item);
        keywords...,
    )
end

function Base.partialsort(tensor::Tensor, ranks; keywords...)
    return _fresh(view(tensor, partialsortperm(tensor, ranks; keywords...)))
end

for f in (:union, :intersect, :setdiff, :symdiff)
    @eval Base.$f(a::Tensor, others...) = _in_julia($f, a, others...; name = $f)
    @eval Base.$f(a::AbstractArray, b::Tensor) = _in_julia($f, a, b; name = $f)
end
