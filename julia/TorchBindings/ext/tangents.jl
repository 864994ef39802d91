# Between ChainRules' tangents and what `pullback` takes and gives.

"""
The tangent of a model, in which `tangent["name"]` is the gradient of a parameter. It is no dictionary,
as Zygote would merge two of those where it has to add them.
"""
struct ParameterGradients
    by_name::NamedTensors
end

for f in (:getindex, :haskey, :iterate, :keys, :length, :pairs, :values)
    @eval Base.$f(gradients::ParameterGradients, arguments...) = $f(gradients.by_name, arguments...)
end

function Base.:+(a::ParameterGradients, b::ParameterGradients)
    return ParameterGradients(NamedTensors([name => gradient + b[name] for (name, gradient) in a]))
end

_is_closure(value) = value isa Function && startswith(String(nameof(typeof(value))), '#')
_has_fields(value) = value isa Union{Tuple, NamedTuple} || _is_closure(value)
_fields(value) = ntuple(i -> getfield(value, i), nfields(value))

"The variables in a value, nested in tuples as its fields are. Anything else becomes nothing."
function _opened(value, takes_arrays::Bool)
    _has_fields(value) && return map(field -> _opened(field, takes_arrays), _fields(value))
    value isa Union{Tensor, _Callable, AbstractArray{Tensor}} && return value
    return takes_arrays && value isa AbstractArray && _is_inexact(value) ? value : nothing
end

"The value with these variables in it. One that was an array goes to the device of `tensors`."
function _closed(value, variables, tensors::Vector{Tensor})
    variables === nothing && return value
    if !_has_fields(value)
        return value isa AbstractArray{<:Number} && !isempty(tensors) ?
            _beside(variables, tensors[1]) :
            variables
    end
    fields = map((field, inner) -> _closed(field, inner, tensors), _fields(value), variables)
    value isa Function &&
        return fields === _fields(value) ? value : _new(_closure_type(value, fields), fields)
    return value isa Tuple ? fields : NamedTuple{keys(value)}(fields)
end

"A closure's type has a parameter for each of the variables that it captures."
function _closure_type(closure, fields::Tuple)
    general = typeof(closure).name.wrapper
    body = Base.unwrap_unionall(general)
    parameters = map(collect(body.parameters), collect(typeof(closure).parameters)) do name, old
        field = findfirst(==(name), fieldtypes(body))
        field === nothing ? old : Core.Typeof(fields[field])
    end
    return general{parameters...}
end

@generated _new(type::Type, fields::Tuple) = Expr(:splatnew, :type, :fields)

function _could_have_gradient(value, seen = IdDict{Any, Bool}())
    (_is_inexact(value) || value isa _Callable) && return true
    (value isa Union{Type, Module, Tensor, AbstractArray{<:Number}} || haskey(seen, value)) &&
        return false
    seen[value] = true
    parts = value isa AbstractArray ?
        (value[i] for i in eachindex(value) if isassigned(value, i)) :
        (getfield(value, i) for i in 1:nfields(value) if isdefined(value, i))
    return any(part -> _could_have_gradient(part, seen), parts)
end

function _refuse_tangent(value)
    advice = value isa Core.Box ?
        "The function captures a variable that is assigned twice. Capture a copy that `let` has made." :
        "Give its numbers, arrays or tensors to pullback as inputs."
    throw(ArgumentError("a $(typeof(value)) gets no tangent here. $advice"))
end

function _tangent(value, gradient)
    _could_have_gradient(value) || return NoTangent()
    value isa _Callable && return ParameterGradients(something(gradient, NamedTensors()))
    if !(value isa Union{Tensor, AbstractArray} || _has_fields(value))
        # Zygote keeps the tangent of what is mutable apart, and would not look at ours.
        ismutable(value) && _refuse_tangent(value)
        foreach(field -> _tangent(field, nothing), _fields(value))
    end
    if _has_fields(value)
        parts = ntuple(
            i -> _tangent(getfield(value, i), gradient === nothing ? nothing : gradient[i]),
            nfields(value),
        )
        type = ChainRulesCore.Tangent{typeof(value)}
        return value isa Tuple ? type(parts...) : type(; zip(fieldnames(typeof(value)), parts)...)
    end
    # It throws only if the tangent is wanted.
    gradient === nothing && return ChainRulesCore.Thunk(() -> _refuse_tangent(value))
    return _is_inexact(value) ? gradient : map(_tangent, value, gradient)
end

function _seed(given, result)
    tangent = unthunk(given)
    (tangent === nothing || tangent isa AbstractZero) && return nothing
    result isa AbstractDict &&
        return Dict(key => _seed(each, result[key]) for (key, each) in pairs(tangent))
    result isa NamedTuple &&
        return Tuple(_seed(getproperty(tangent, key), result[key]) for key in keys(result))
    is_list = result isa Tuple || result isa AbstractArray && !(eltype(result) <: Number)
    return is_list ? Tuple(_seed(tangent[i], result[i]) for i in eachindex(result)) : tangent
end
