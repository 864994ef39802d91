# Models and weights from PyTorch, and the values that go in and come out.

_ivalue(value::IValue) = value
_ivalue(value::Tensor) = ati_tensor(value)
_ivalue(::Nothing) = torchart_value_none()
_ivalue(value::Bool) = torchart_value_bool(value)
_ivalue(value::Integer) = ati_int(value)
_ivalue(value::Real) = ati_double(value)
_ivalue(value::Union{AbstractString,Symbol}) = torchart_value_string(value)
_ivalue(items::Union{Tuple,NamedTuple}) = ati_tuple([_ivalue(item) for item in items])
_ivalue(items::AbstractVector) = torchart_value_list([_ivalue(item) for item in items])
_ivalue(items::AbstractDict) = torchart_value_dict([_ivalue(item) for pair in items for item in pair])
_ivalue(other) = throw(ArgumentError("a model cannot take a $(typeof(other)); for an array, give Tensor(array)"))

_items(tuple::IValue) = Any[_julia_value(item) for item in ati_to_tuple(tuple, ati_tuple_length(tuple))]
_narrowed(items::AbstractVector) = isempty(items) ? items : map(identity, items)
_dict(keys, values) = isempty(keys) ? Dict{Any,Any}() : Dict(zip(_narrowed(keys), _narrowed(values)))

"Convert a value and free its handle, which would keep its tensors alive for a while."
function _julia_value(value::IValue)
    kind = torchart_value_kind(value)
    tuple = kind >= 7 ? torchart_value_items(value) : value
    items = kind == 5 || kind >= 7 ? _items(tuple) : nothing
    converted = kind == 0 ? nothing :
                kind == 1 ? ati_to_tensor(value) :
                kind == 2 ? ati_to_double(value) :
                kind == 3 ? ati_to_int(value) :
                kind == 4 ? torchart_value_to_bool(value) != 0 :
                kind == 5 ? Tuple(items) :
                kind == 6 ? torchart_value_to_string(value) :
                kind == 7 ? _narrowed(items) : _dict(items[1:2:end], items[2:2:end])
    foreach(_free, (value, tuple))
    return converted
end

"""
    load_model(path; device=nothing)

Load a TorchScript model or an AOTInductor package, and return something to call as the model is called in Python.
Either runs its own code, so load only what you trust.
"""
function load_model(path::AbstractString; device=nothing)
    torchart_file_kind(path) == 1 || return torchart_module_load(path, device)
    device === nothing || throw(ArgumentError("$path is an AOTInductor package, which runs only on the device that it was compiled for"))
    return AotModel(torchart_aot_model_load(path))
end

"""
    load_weights(path)

Read onto the CPU what Python's `torch.save` wrote. A `state_dict` becomes a `Dict` of tensors by name.
"""
load_weights(path::AbstractString) = _julia_value(torchart_load_weights(path))

"""
    call_method(model, name, inputs...; keywords...)

Call a method of a TorchScript model. `model.name(inputs...)` does the same, and `model(inputs...)` calls `forward`.
"""
function call_method(model::ScriptModule, name, inputs...; keywords...)
    arguments, named = IValue[_ivalue(input) for input in inputs], isempty(keywords) ? nothing : _ivalue(Dict(keywords))
    result = torchart_module_call(model, name, arguments, named)
    foreach((argument, input) -> argument === input || _free(argument), arguments, inputs)
    return _julia_value(result)
end

(model::ScriptModule)(inputs...; keywords...) = call_method(model, :forward, inputs...; keywords...)

function Base.getproperty(model::ScriptModule, name::Symbol)
    name === :pointer && return getfield(model, :pointer)
    return (inputs...; keywords...) -> call_method(model, name, inputs...; keywords...)
end

"Switch a TorchScript model to training. Tracing has fixed the mode, so a traced model stays as it is."
train!(model::ScriptModule) = (torchart_module_train(model, true); model)

"Switch a TorchScript model to evaluation."
eval!(model::ScriptModule) = (torchart_module_train(model, false); model)

"Move a TorchScript model to a device, such as \"cuda\"."
to!(model::ScriptModule, device) = (torchart_module_to(model, device); model)

"Save a TorchScript model. If that fails, an earlier file stays as it is."
save_model(path::AbstractString, model::ScriptModule) = torchart_module_save(model, path)

"A TorchScript model's own tensors by name. A change to one changes the model."
parameters(model::ScriptModule) = Dict{String,Tensor}(_julia_value(torchart_module_parameters(model)))
