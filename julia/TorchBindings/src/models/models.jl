# What all kinds of model have in common. Each kind has a method of `_named_tensors`.

"""
    load_model(path; device=nothing)

Load what `torch.export.save` wrote, a TorchScript model or an AOTInductor package, and return
something to call as the model is called in Python. Without a `device`, it goes where it was saved
from, or to the CPU if that is not here. A model runs its own code, so load only what you trust.
"""
function load_model(path::AbstractString; device = nothing)
    kind = _file_kind(_path(path))
    load = kind === :exported ?
        _load_exported :
        kind === :package ? _load_package : torchart_module_load
    return Base.invokelatest(load, _path(path), device)
end

"""
    save_model(path, model)

Save an exported or a TorchScript model in its own format, with its present weights and its extra
files. If that fails, an earlier file stays whole.
"""
function save_model end

"""
    train!(model)

Switch a TorchScript model to training. A traced or an exported model has its mode fixed, and throws
if that is the other one and it matters.
"""
function train! end

"Switch a model to evaluation. See `train!`."
function eval! end

"The extra files that a model was saved with, as a `Dict` of strings by name."
function extra_files end

function _extra_files_in(members::Dict{String, Tensor})
    files = Dict{String, String}()
    for (name, bytes) in members
        found = match(r"(?s)^extra(?:_files)?/(.*)", name)
        found === nothing || (files[found[1]] = _text_in(bytes))
    end
    return files
end

function _once_each(named::Vector{Pair{String, Tensor}})
    seen, kept = Set{Int}(), Pair{String, Tensor}[]
    for pair in named
        key = _object_of(pair.second)
        key in seen || push!(kept, pair)
        push!(seen, key)
    end
    return kept
end

"""
    parameters(model)

A model's own tensors by name, so that a change to one changes the model. A tied one comes once.
"""
function parameters(model)
    named = _once_each(_named_tensors(model, :parameter))
    _note_places(
        model isa ExportedPart ? _once_each(_named_tensors(_whole(model), :parameter)) : named,
    )
    return NamedTensors(named, true)
end

"""
    buffers(model)

A model's own tensors that are not trained, such as the running means of a batch normalization.
"""
buffers(model) = NamedTensors(_once_each(_named_tensors(model, :buffer)), true)

function _summary(model, class::AbstractString)
    count = 0
    for (_, tensor) in _once_each(_named_tensors(model, :parameter))
        count += length(tensor)
    end
    parts = String[class, replace(string(count), r"(?<=\d)(?=(\d{3})+$)" => ",") * " parameters"]
    state = _named_tensors(model, :state)
    isempty(state) ||
        push!(parts, "$(_type_name(eltype(state[1].second))) on $(device(state[1].second))")
    return join(filter(!isempty, parts), ", ")
end

"""
    state_dict(model)
    state_dict(optimizer)

What training changes, laid out as in PyTorch. As there, its tensors share their memory with the
model or the optimizer, so save it or `deepcopy` it to keep it.
"""
function state_dict(model)
    state = NamedTensors()
    for (name, tensor) in _named_tensors(model, :state)
        state[name] = aten_detach(tensor)
    end
    return state
end

_some_of(names::Vector{String}) = join(sort(names)[1:min(end, 5)], ", ") *
    (length(names) > 5 ? " and $(length(names) - 5) more" : "")

"The start that most of the `longer` names have before one of the `shorter`, or nothing."
function _common_prefix(longer::Vector{String}, shorter::Vector{String})
    counts, endings = Dict{String, Int}(), Set(shorter)
    for name in longer, dot in findall(==('.'), name)
        name[(dot + 1):end] in endings && (counts[name[1:dot]] = get(counts, name[1:dot], 0) + 1)
    end
    return isempty(counts) ? nothing : last(maximum((count, prefix) for (prefix, count) in counts))
end

function _prefix_advice(lacking::Vector{String}, unexpected::Vector{String})
    extra, absent = _common_prefix(unexpected, lacking), _common_prefix(lacking, unexpected)
    extra === nothing && absent === nothing && return ""
    advice, name = extra === nothing ?
        ("Its names lack $(repr(absent))", "$(repr(absent)) * k") :
        ("Its names start with $(repr(extra))", "replace(k, $(repr(extra)) => \"\"; count=1)")
    return " $advice. Give `Dict($name => v for (k, v) in state)`."
end

"""
    load_state_dict!(model, state; strict=true)
    load_state_dict!(optimizer, state)

Take on a `state_dict`, from Julia or from PyTorch. Tensors keep their own device and element type.
If anything does not fit, it throws and changes nothing. Unless it is `strict`, a model takes
the tensors whose names it has, and warns of the rest. It throws if there are none.
"""
function load_state_dict!(model, state::AbstractDict; strict::Bool = true)
    given, sources, own = _by_name(state),
        Dict{Vector{Int}, Tensor}(),
        _named_tensors(model, :state)
    for (name, tensor) in own
        haskey(given, name) || continue
        value = pop!(given, name)
        value isa Union{Tensor, AbstractArray{<:Number}} ||
            throw(ArgumentError("$name is a $(typeof(value)), and no tensor"))
        source = value isa Tensor ? value : Tensor(value)
        _sizes(source) == _sizes(tensor) ||
            throw(DimensionMismatch(
                "$name has the size $(size(source)), and the model's has $(size(tensor))",
            ))
        _has_values(source) && _facts(source).storage != C_NULL ||
            throw(ArgumentError("$name is sparse, or has no values"))
        sources[_identity_of(tensor)] = source
    end
    # safetensors has a tied tensor under only one of its names.
    lacking = String[name for (name, tensor) in own if !haskey(sources, _identity_of(tensor))]
    if !(isempty(lacking) && isempty(given))
        unexpected, faults = String[string(name) for name in keys(given)], String[]
        isempty(lacking) || push!(faults, "it lacks $(_some_of(lacking))")
        isempty(unexpected) || push!(faults, "the model has no $(_some_of(unexpected))")
        remedy = _prefix_advice(lacking, unexpected)
        if strict || isempty(sources)
            isempty(remedy) &&
                !isempty(sources) &&
                (remedy = " `strict=false` loads the $(length(sources)) that fit.")
            throw(ArgumentError("the state does not fit: $(join(faults, "; ")).$remedy"))
        end
        Base.invokelatest(() -> @warn "The state fits only in part: $(join(faults, "; ")).$remedy")
    end
    for (_, tensor) in _once_each(own)
        source = get(sources, _identity_of(tensor), nothing)
        source === nothing || at_copy_(aten_detach(tensor), aten_detach(source))
    end
    return model
end

_is_convertible(type) = type isa DataType && type <: AbstractFloat && type <: _Computable

function _require_model_type(type::Type)
    _is_convertible(type) ||
        throw(ArgumentError(
            "a model can take on Float16, BFloat16, Float32 or Float64, and not $type",
        ))
    return nothing
end

"A tensor's values on another device or, if they are floating-point, of another type."
function _moved(tensor::Tensor, place, type)
    dtype = type !== nothing && _is_convertible(eltype(tensor)) ? type : eltype(tensor)
    return aten_to_dtype_layout(
        aten_detach(tensor);
        dtype = _dtype(dtype),
        device = something(place, device(tensor))::String,
    )
end

function _require_own_parameters(model)
    is_own = ((_, tensor),) -> !_is_scattered(tensor) && aten_is_leaf(tensor)
    all(is_own, _named_tensors(model, :parameter)) && return nothing
    throw(ArgumentError(
        "this model has a tensor that was computed from others. Move or convert those, and call with_parameters again.",
    ))
end

"Give each tensor other values. It stays itself, for whoever holds it, and keeps its gradient."
function _replace_values!(changes::Vector{Pair{Tensor, Tensor}})
    for (tensor, values) in changes
        gradient = at_requires_grad(tensor) != 0 ? grad(tensor) : nothing
        if _has_values(tensor) == _has_values(values)
            aten_set_data(tensor, values)
        else
            requires_grad!(values, at_requires_grad(tensor) != 0)
            _exchange!(tensor, values)
        end
        gradient === nothing ||
            torchart_tensor_set_grad(tensor, _moved(gradient, device(tensor), eltype(tensor)))
        _free(values)
    end
end
