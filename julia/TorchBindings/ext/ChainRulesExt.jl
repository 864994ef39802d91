"Rules by which Zygote, and any other user of ChainRulesCore, differentiates through libtorch."
module ChainRulesExt

using ChainRulesCore: ChainRulesCore, AbstractZero, NoTangent, unthunk

include("parent.jl")
using .Bindings: NamedTensors, Tensor, no_grad, pullback
using .Bindings.Arrays: _as_tensor, _beside, _plain
using .Bindings.Calls: _tensors_in
using .Bindings.Gradients: _is_inexact, _rebuilt, _take_apart!
using .Bindings.Models: _Callable

include("tangents.jl")

function ChainRulesCore.rrule(::typeof(pullback), f, inputs...)
    tensors = _tensors_in(inputs)
    call(captured, given...) = _closed(f, captured, tensors)(given...)
    # The caller of a rule keeps its own record of the steps.
    result, back = no_grad(() -> pullback(call, _opened(f, true), inputs...))
    if isempty(tensors) && !any(input -> input isa _Callable, inputs)
        leaves = Any[]
        tree = _take_apart!(leaves, result)
        result = _rebuilt(tree, Any[_plain(leaf) for leaf in leaves])
    end
    function through(tangent)
        gradients = no_grad(() -> back(_seed(unthunk(tangent)[1], result)))
        return (NoTangent(), map(_tangent, (f, inputs...), gradients)...)
    end
    return (result, seed -> Base.tail(no_grad(() -> back(seed)))), through
end

function ChainRulesCore.rrule(model::_Callable, inputs...; keywords...)
    any(_is_inexact, _tensors_in(values(keywords))) &&
        throw(ArgumentError(
            "a keyword gets no tangent. Give this tensor by position, or call the model in the `f` of `first(pullback(f, x))`.",
        ))
    call(model, given) = model(_closed(inputs, given, Tensor[])...; keywords...)
    # A model takes arrays as plain lists.
    result, back = no_grad(() -> pullback(call, model, _opened(inputs, false)))
    function through(tangent)
        of_model, of_inputs = no_grad(() -> back(_seed(tangent, result)))
        gradients = something(of_inputs, map(_ -> nothing, inputs))
        return (_tangent(model, of_model), map(_tangent, inputs, gradients)...)
    end
    return result, through
end

function ChainRulesCore.rrule(::Type{Tensor}, array::AbstractArray{<:Number}; keywords...)
    as_array(tangent) = tangent isa Tensor ? Array(tangent) : tangent
    return Tensor(array; keywords...), tangent -> (NoTangent(), as_array(unthunk(tangent)))
end

function ChainRulesCore.rrule(f::Union{Type{Array}, typeof(getindex)}, tensor::Tensor)
    as_tensor(tangent) = tangent isa AbstractZero ?
        tangent :
        _as_tensor(tangent, eltype(tensor), tensor)
    return f(tensor), tangent -> (NoTangent(), as_tensor(unthunk(tangent)))
end

end
