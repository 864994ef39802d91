"Rules by which Zygote, and any other user of ChainRulesCore, differentiates through libtorch."
module ChainRulesExt

using ChainRulesCore: ChainRulesCore, AbstractZero, NoTangent, unthunk

include("parent.jl")
using .Bindings: ExportedModel, ScriptModule, Tensor, pullback

_seed(tangent, _) = unthunk(tangent) isa AbstractZero ? nothing : unthunk(tangent)
function _seed(tangent, results::Tuple)
    given = _seed(tangent, nothing)
    return ntuple(i -> given === nothing ? nothing : _seed(given[i], nothing), length(results))
end

function _tangents(back, tangent, result)
    return map(gradient -> something(gradient, NoTangent()), back(_seed(tangent, result)))
end

function ChainRulesCore.rrule(::typeof(pullback), f, inputs...)
    result, back = pullback(f, inputs...)
    through(tangent) = (NoTangent(), NoTangent(), _tangents(back, unthunk(tangent)[1], result)...)
    return (result, back), through
end

function ChainRulesCore.rrule(model::Union{ExportedModel, ScriptModule}, inputs...; keywords...)
    # Only tensors are variables, as a model also takes plain numbers and lists.
    tensors = map(input -> input isa Tensor ? input : nothing, inputs)
    result, back = pullback(tensors...) do variables...
        model(
            map((variable, input) -> variable === nothing ? input : variable, variables, inputs)...;
            keywords...,
        )
    end
    return result, tangent -> (NoTangent(), _tangents(back, tangent, result)...)
end

function ChainRulesCore.rrule(::Type{Tensor}, array::AbstractArray; keywords...)
    return Tensor(array; keywords...), tangent -> (NoTangent(), _as_array(unthunk(tangent)))
end

function ChainRulesCore.rrule(::Type{Array}, tensor::Tensor)
    return Array(tensor), tangent -> (NoTangent(), _as_tensor(unthunk(tangent), tensor))
end

_as_array(tangent) = tangent isa Tensor ? Array(tangent) : tangent
function _as_tensor(tangent, like::Tensor)
    return tangent isa AbstractZero ?
        tangent :
        Bindings.Arrays._as_tensor(tangent, eltype(like), like)
end

end
