"Optimisers' rules take their steps on a tensor's own device."
module OptimisersExt

import LinearAlgebra, Optimisers

include("parent.jl")
using .Bindings: Tensor, no_grad
using .Bindings.Gradients: _is_inexact

"The rules want an AbstractArray. What they compute from this one is a tensor."
struct _AsArray{T, N} <: AbstractArray{T, N}
    tensor::Tensor
end

_as_array(tensor::Tensor) = _AsArray{eltype(tensor), ndims(tensor)}(detach(tensor))
_as_array(other) = other

Base.size(array::_AsArray) = size(array.tensor)
Base.getindex(array::_AsArray, indexes::Int...) = array.tensor[indexes...]
Base.broadcastable(array::_AsArray) = array.tensor
Base.zero(array::_AsArray) = zero(array.tensor)
Base.map(f, array::_AsArray) = map(f, array.tensor)
LinearAlgebra.norm(array::_AsArray, p::Real = 2) = LinearAlgebra.norm(array.tensor, p)[]

Optimisers.isnumeric(tensor::Tensor) = _is_inexact(tensor)
Optimisers.maywrite(::Union{Tensor, _AsArray}) = true
Optimisers.subtract!(tensor::Tensor, step::Tensor) = no_grad(() -> tensor .-= step)
Broadcast.materialize!(array::_AsArray, tree::Broadcast.Broadcasted) = array.tensor .= tree

function _apply!(rule, state, tensor::Tensor, gradient)
    return no_grad() do
        state, step = Optimisers.apply!(rule, state, _as_array(tensor), _as_array(gradient))
        step = Broadcast.materialize(step)
        state, step isa AbstractArray ? copyto!(similar(tensor), step) : step
    end
end

# The rules that take any type need a method of their own.
for name in (:AbstractRule, :AccumGrad, :Descent, :MixedPrecision)
    isdefined(Optimisers, name) || continue
    @eval Optimisers.init(rule::Optimisers.$name, tensor::Tensor) = Optimisers.init(
        rule,
        _as_array(tensor),
    )
    @eval function Optimisers.apply!(rule::Optimisers.$name, state, tensor::Tensor, gradient)
        return _apply!(rule, state, tensor, gradient)
    end
end

# Each of its rules gets the tensors themselves.
function Optimisers.apply!(chain::Optimisers.OptimiserChain, states, tensor::Tensor, gradient)
    types = Tuple{Optimisers.OptimiserChain, Any, Any, Any}
    return invoke(Optimisers.apply!, types, chain, states, tensor, gradient)
end

end
