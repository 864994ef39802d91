# Running a model with other tensors, and taking or freezing a part of it.

const _Callable = Union{ExportedModel, ScriptModule}
const _Module = Union{_Exported, ScriptModule}

"""
    with_parameters(model, tensors)

A model with the same graph, and with a dictionary's tensors in place of the parameters and buffers of
those names. They may be computed ones, to which gradients then flow. It shares all other tensors.
"""
function with_parameters(model, given::Union{AbstractDict, NamedTuple})
    model isa _Callable ||
        throw(ArgumentError("with_parameters takes a whole exported model, or one of TorchScript"))
    own = vcat(_named_tensors(model, :parameter), _named_tensors(model, :buffer))
    by_name, chosen = Dict{String, Tensor}(own), Dict{Int, Tensor}()
    for (name, tensor) in _by_name(given)
        haskey(by_name, name) ||
            throw(ArgumentError(
                "the model has no parameter or buffer $name, but $(_some_of(collect(keys(by_name))))",
            ))
        _require_like(name, tensor, by_name[name])
        _identity_of(get!(chosen, _object_of(by_name[name]), tensor)) == _identity_of(tensor) ||
            throw(ArgumentError(
                "$name is tied to another of these names, and so needs the same tensor",
            ))
    end
    replaced = Dict{String, Tensor}(
        name => chosen[_object_of(old)]
        for (name, old) in own
        if haskey(chosen, _object_of(old))
    )
    model isa ScriptModule && return torchart_module_with(model, _ivalue(replaced))
    tensors = merge(_tensors(model), replaced)
    return ExportedModel(_program(model), tensors, _placement(model), getfield(model, :graph))
end

_description_of(
    tensor::Tensor,
) = "$(_type_name(eltype(tensor))) of size $(size(tensor)) on $(device(tensor))"

function _require_like(name, tensor, own::Tensor)
    tensor isa Tensor ||
        throw(ArgumentError("$name has to be a Tensor, and is a $(typeof(tensor))"))
    _sizes(tensor) == _sizes(own) &&
        eltype(tensor) === eltype(own) &&
        device(tensor) == device(own) ||
        throw(ArgumentError(
            "$name is $(_description_of(tensor)), and the model's is $(_description_of(own))",
        ))
    return nothing
end

_contents(model::_Callable) = parameters(model)
_refilled(model::_Callable, tensors) = with_parameters(model, tensors)

"""
    requires_grad!(model, wanted=true)

Freeze the parameters of a model or of a part of it, or have them trained again.
"""
function requires_grad!(model::_Module, wanted::Bool = true)
    for (_, tensor) in _named_tensors(model, :parameter)
        real(eltype(tensor)) <: AbstractFloat && requires_grad!(tensor, wanted)
        # An optimizer would go on taking steps with the last gradient.
        wanted || torchart_tensor_set_grad(tensor, nothing)
    end
    return model
end

"What a Sequential, a ModuleList or a ParameterList holds."
function _items_in(model::_Module)
    names, items = propertynames(model), Any[]
    while Symbol(length(items)) in names
        push!(items, getproperty(model, Symbol(length(items))))
    end
    isempty(items) &&
        throw(ArgumentError("this module has no numbered parts, but $(join(names, ", "))"))
    return items
end

Base.length(model::_Module) = length(_items_in(model))
Base.firstindex(::_Module) = 1
Base.lastindex(model::_Module) = length(model)
Base.getindex(model::_Module, index::Union{Integer, AbstractVector{<:Integer}}) = _items_in(
    model,
)[index]
Base.getindex(model::_Module, path::AbstractString) = foldl(
    getproperty,
    Symbol.(split(path, '.'));
    init = model,
)
Base.iterate(model::_Module, rest = _items_in(model)) = isempty(rest) ?
    nothing :
    (rest[1], rest[2:end])
Base.broadcastable(model::_Module) = Ref(model)
