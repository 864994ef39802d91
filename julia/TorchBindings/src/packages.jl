# AOTInductor's packages, which take and give flat lists of tensors, and say in JSON how those are nested.

"How a value is nested. A tensor has no `type`, and only a dict has `keys`."
struct _Structure
    type::Union{String,Nothing}
    keys::Vector{Any}
    children::Vector{_Structure}
end

function _json(tokens::Vector{<:AbstractString})
    token = popfirst!(tokens)
    startswith(token, '"') && return _unescaped(token[2:prevind(token, lastindex(token))])
    token in ("[", "{") || return token == "null" ? nothing : something(tryparse(Int, token), token)
    items = Any[]
    while !(first(tokens) in ("]", "}"))
        push!(items, _json(tokens))
    end
    popfirst!(tokens)
    return token == "[" ? items : Dict{Any,Any}(zip(items[1:2:end], items[2:2:end]))
end

_json(text::String) = _json([token.match for token in eachmatch(r"\"(?:[^\"\\]|\\.)*\"|[][{}]|[-+.\w]+", text)])

function _unescaped(text::AbstractString)
    units(escapes) = transcode(String, [parse(UInt16, digits; base=16) for digits in split(escapes, "\\u"; keepempty=false)])
    return replace(text, r"(?:\\u[0-9a-fA-F]{4})+|\\." => escape -> escape[2] == 'u' ? units(escape) : unescape_string(escape))
end

function _Structure(node::Dict)
    is_dict = node["type"] !== nothing && occursin(r"(?i)dict|ModelOutput|transformers", node["type"])
    context = node["context"] isa String && is_dict ? _json(node["context"]) : nothing
    return _Structure(node["type"], context isa Vector ? context : [], map(_Structure, node["children_spec"]))
end

"An AOTInductor package, which is called as the model that it was compiled from. `load_model` makes one."
struct AotModel
    handle::CompiledModel
    inputs::_Structure
    outputs::_Structure
end

AotModel(handle::CompiledModel) = AotModel(handle, (_Structure(_json(torchart_aot_model_structure(handle, side))[2]) for side in (0, 1))...)
Base.show(io::IO, ::AotModel) = print(io, "AotModel()")

function _flatten(tensors::Vector{Tensor}, structure::_Structure, value)
    if structure.type === nothing
        value isa AbstractArray && throw(ArgumentError("a model cannot take a $(typeof(value)); give Tensor(array)"))
        # Any other value was fixed when the model was compiled.
        return value isa Tensor ? push!(tensors, value) : tensors
    end
    count = length(structure.children)
    value isa Union{Tuple,NamedTuple,AbstractVector,AbstractDict} && length(value) == count ||
        throw(ArgumentError("the model was compiled for a $(structure.type) of $count values$(isempty(structure.keys) ? "" : ": " * join(structure.keys, ", "))"))
    if !isempty(structure.keys)
        by_key = Dict((key isa Symbol ? String(key) : key) => item for (key, item) in pairs(value))
        value = [by_key[key] for key in structure.keys]
    end
    foreach((child, item) -> _flatten(tensors, child, item), structure.children, value)
    return tensors
end

function _nest(tensors::Vector, structure::_Structure)
    structure.type === nothing && return (tensor = popfirst!(tensors); _is_usable(tensor) ? tensor : nothing)
    items = Any[_nest(tensors, child) for child in structure.children]
    isempty(structure.keys) || return _dict(structure.keys, items)
    return endswith(structure.type, "list") ? _narrowed(items) : Tuple(items)
end

(model::AotModel)(inputs...; keywords...) = _run(model, inputs, keywords)

function _run(model::AotModel, inputs, keywords)
    tensors = _flatten(Tensor[], model.inputs, (inputs, values(keywords)))
    return _nest(_julia_value(torchart_aot_model_run(model.handle, tensors)), model.outputs)
end

for f in (:train!, :eval!, :parameters, :to!)
    @eval $f(::AotModel, _...) = throw(ArgumentError("an AOTInductor package is fixed when it is compiled; $($f) needs TorchScript"))
end
save_model(::AbstractString, ::AotModel) = throw(ArgumentError("an AOTInductor package never changes, so copy its file"))
