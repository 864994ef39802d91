# AOTInductor's packages.

"An AOTInductor package, which is called as the model that it was compiled from. `load_model` makes one."
struct AotModel
    handle::CompiledModel
    form::_CallForm
    path::String
end

function _load_package(path::String, device)
    device === nothing ||
        throw(ArgumentError(
            "$path is an AOTInductor package, which runs only on the device that it was compiled for",
        ))
    handle = torchart_aot_model_load(path)
    inputs, outputs = torchart_aot_model_structure(handle, 0),
        torchart_aot_model_structure(handle, 1)
    return AotModel(
        handle,
        _reading(_CallForm, path, inputs, outputs, nothing, Any[]),
        abspath(path),
    )
end

function _run(model::AotModel, inputs::Tuple, keywords::NamedTuple)
    tensors = Tensor[]
    for value in _flat_inputs(model.form, inputs, keywords)
        value isa AbstractArray &&
            throw(ArgumentError("a model cannot take a $(typeof(value)); give Tensor(array)"))
        # Any other value was fixed when the model was compiled.
        value isa Tensor && push!(tensors, value)
    end
    run = lent -> _unpacked(torchart_aot_model_run(model.handle, map(lent, tensors)))
    return _nested!(_lending(run, tensors), model.form.result)
end

(model::AotModel)(inputs...; keywords...) = _run(model, inputs, values(keywords))

Base.show(io::IO, model::AotModel) = print(io, "AotModel(", repr(basename(model.path)), ")")

function Base.show(io::IO, ::MIME"text/plain", model::AotModel)
    print(io, model, ", called as ", _usage(model.form), ", with the tensors")
    for description in _unpacked(torchart_aot_model_inputs(model.handle))
        print(io, "\n  ", description)
    end
end

extra_files(model::AotModel) = _reading(
    () -> _extra_files_in(_members(torchart_archive_read(model.path))),
    model.path,
)

for f in (:train!, :eval!, :to!, :_named_tensors)
    @eval $f(::AotModel, _...) = throw(ArgumentError(
        "an AOTInductor package is fixed when it is compiled. Save the model with torch.export.save, or as TorchScript, to train or move it.",
    ))
end

save_model(::AbstractString, ::AotModel) = throw(ArgumentError(
    "an AOTInductor package never changes, so copy its file",
))

Base.copy(model::AotModel) = copy(model.handle)
