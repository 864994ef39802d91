module AdaptExt

import Adapt

include("parent.jl")
using .Bindings: Tensor

Adapt.adapt_storage(::Type{Array}, tensor::Tensor) = convert(Array, tensor)
Adapt.adapt_storage(::Type{<:Array{T}}, tensor::Tensor) where {T} = convert(Array{T}, tensor)
Adapt.adapt_storage(::Type{Tensor}, array::AbstractArray{<:Number}) = Tensor(array)

end
