# TorchScript models.

"""
    call_method(model, name, inputs...; keywords...)

Call a method of a TorchScript model. `model.name(inputs...)` does the same, and `model(inputs...)`
calls `forward`.
"""
function call_method(model::ScriptModule, name, inputs...; keywords...)
    try
        return _lending((inputs, values(keywords))) do lent
            named = isempty(keywords) ? nothing : _ivalue(_by_name(keywords), lent)
            run = arguments -> torchart_module_call(model, String(name)::String, arguments, named)
            _julia_value(_passing(run, _items_of(inputs), lent))
        end
    catch failure
        failure isa TorchError ? throw(_explained(failure)) : rethrow()
    end
end

(model::ScriptModule)(inputs...; keywords...) = call_method(model, :forward, inputs...; keywords...)

function _explained(failure::TorchError)
    message = failure.message
    remedy = "TorchScript keeps each device that its code names. Save the model with torch.export.save, which runs on any."
    named = match(r"torch\.device\(\"(cuda[^\"]*)\"\)", message)
    if named !== nothing && atc_cuda_is_available() == 0 && occursin(r"CUDA|NVIDIA", message)
        return TorchError(
            "the model's code names the device $(named[1]), and there is none here. $remedy",
        )
    end
    occursin("to be on the same device", message) && return TorchError("$message\n$remedy")
    occursin("view size is not compatible", message) || return failure
    return TorchError(
        "the model takes a view that needs its input to lie row by row, which a transposed tensor or " *
            "one from `Tensor(a; copy=false)` does not. Give it `aten_contiguous(t)`.\n$message",
    )
end

_member_kinds(model::ScriptModule) = _Object(_entries(torchart_module_members(model)))

function Base.getproperty(model::ScriptModule, name::Symbol)
    name === :pointer && return getfield(model, :pointer)
    kind = get(_member_kinds(model), String(name), nothing)
    kind == "module" && return torchart_module_child(model, name)
    kind == "value" && return _julia_value(torchart_module_attribute(model, name))
    kind == "method" &&
        return (inputs...; keywords...) -> call_method(model, name, inputs...; keywords...)
    throw(TorchError("the model has no $name. It has $(join(propertynames(model), ", "))."))
end

function Base.setproperty!(model::ScriptModule, name::Symbol, value)
    name === :pointer && return setfield!(model, name, value)
    torchart_module_set_attribute(model, name, _ivalue(value))
    return value
end

function Base.propertynames(model::ScriptModule, private::Bool = false)
    names = Symbol[
        Symbol(name)
        for name in keys(_member_kinds(model))
        if private || !startswith(name, '_')
    ]
    return sort!(names)
end

function _named_tensors(model::ScriptModule, role::Symbol)
    which = role === :parameter ? 0 : role === :buffer ? 1 : 2
    return Pair{String, Tensor}[
        name => tensor
        for (name, tensor) in _entries(torchart_module_tensors(model, which))
    ]
end

function Base.show(io::IO, model::ScriptModule)
    model.pointer == C_NULL && return print(io, "ScriptModule(freed)")
    return print(
        io,
        "ScriptModule(",
        _summary(model, last(split(torchart_module_class(model), '.'))),
        ")",
    )
end

function Base.show(io::IO, ::MIME"text/plain", model::ScriptModule)
    show(io, model)
    model.pointer == C_NULL && return nothing
    kinds = _member_kinds(model)
    for (kind, title) in ("method" => "methods", "module" => "modules", "value" => "attributes")
        names = filter(name -> kinds[String(name)] == kind, propertynames(model))
        isempty(names) || print(io, "\n  $title: ", join(names, ", "))
    end
end

train!(model::ScriptModule) = (torchart_module_train(model, true); model)
eval!(model::ScriptModule) = (torchart_module_train(model, false); model)

function to!(model::ScriptModule, device)
    _require_own_parameters(model)
    torchart_module_to(model, device)
    return model
end

function to!(model::ScriptModule, type::Type)
    _require_model_type(type)
    _require_own_parameters(model)
    tensors = _once_each(_named_tensors(model, :state))
    _replace_values!(
        Pair{Tensor, Tensor}[each => _moved(each, nothing, type) for (_, each) in tensors]
    )
    return model
end

save_model(path::AbstractString, model::ScriptModule) = torchart_module_save(model, _path(path))
extra_files(model::ScriptModule) = Dict{String, String}(_entries(torchart_module_extra_files(
    model,
)))

function _saved(model::ScriptModule)
    return mktempdir() do folder
        save_model(joinpath(folder, "model.pt"), model)
        read(joinpath(folder, "model.pt"))
    end
end

function _restored(::Type{ScriptModule}, bytes)
    return mktempdir() do folder
        write(joinpath(folder, "model.pt"), bytes)
        load_model(joinpath(folder, "model.pt"))
    end
end
