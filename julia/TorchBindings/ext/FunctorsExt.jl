"A tensor is a leaf, and a model's children are its parameters."
module FunctorsExt

import Functors

include("parent.jl")
using .Bindings: Handle, NamedTensors, ScriptModule, parameters, with_parameters
using .Bindings: ExportedModel
using .Bindings.Models: _Callable

Functors.functor(::Type{<:Handle}, handle) = (), _ -> handle
Functors.functor(::Type{NamedTensors}, named) = Dict(pairs(named)), identity

# Optimisers also asks for the children of a model's gradient.
function _of_model(value)
    children = Dict(pairs(value isa _Callable ? parameters(value) : value))
    return children, tensors -> with_parameters(value, tensors)
end

Functors.functor(::Type{ExportedModel}, value) = _of_model(value)
Functors.functor(::Type{ScriptModule}, value) = _of_model(value)

end
