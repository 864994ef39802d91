# Exported and compiled models take and give flat lists, and say in JSON how those are nested.

"`kind` is :leaf, :tuple, :list or :named. `title` is how a Julia program would reach the value."
struct _Nesting
    kind::Symbol
    title::String
    keys::Vector{Any}
    children::Vector{_Nesting}
end

"A class's names for its children. `fields` has those of named tuples, where the file has them."
function _keys_in(node::_Object, fields)
    class, context = node["type"]::String, node["context"]
    if class == "collections.namedtuple"
        return fields !== nothing && haskey(fields, context) ?
            fields[context]["field_names"] :
            nothing
    end
    context isa _Object && return get(context, "dict_context", nothing)
    fields === nothing && !occursin(r"(?i)dict|ModelOutput|transformers", class) && return nothing
    context isa String && startswith(context, '[') || return nothing
    keys = _json(context)::Vector{Any}
    # A dataclass lists the fields that have values, and then those that are None.
    is_dataclass = length(keys) == 2 && keys[1] isa Vector && keys[2] isa Vector
    return is_dataclass ? keys[1] : keys
end

function _Nesting(node::_Object, fields, title::String, names::Vector{Any} = Any[])
    node["type"] === nothing && return _Nesting(:leaf, title, Any[], _Nesting[])
    specs, keys, children = node["children_spec"]::Vector{Any}, _keys_in(node, fields), _Nesting[]
    is_named = keys isa Vector{Any} && length(keys) == length(specs)
    for i in eachindex(specs)
        key = is_named ? keys[i] : i
        inner = !isempty(title) ?
            "$title[$(repr(key))]" :
            is_named ? string(key) : string(get(names, i, "argument $i"))
        push!(children, _Nesting(specs[i]::_Object, fields, inner))
    end
    kind = is_named ? :named : occursin(r"list|deque", node["type"]::String) ? :list : :tuple
    return _Nesting(kind, title, is_named ? keys : Any[], children)
end

"What a model takes and gives. `names` are those of the positional arguments, where they are known."
struct _CallForm
    positional::_Nesting
    keywords::_Nesting
    result::_Nesting
    names::Vector{Any}
end

function _CallForm(inputs::String, outputs::String, fields, names::Vector{Any})
    positional, keywords = _json(inputs)[2]["children_spec"]::Vector{Any}
    arguments = _Nesting(positional::_Object, fields, "", names)
    result = _Nesting(_json(outputs)[2]::_Object, fields, "result")
    return _CallForm(
        arguments,
        _Nesting(keywords::_Object, fields, ""),
        result,
        names[1:min(end, length(arguments.children))],
    )
end

function _add_leaves!(leaves::Vector{_Nesting}, nesting::_Nesting)
    nesting.kind === :leaf && push!(leaves, nesting)
    for child in nesting.children
        _add_leaves!(leaves, child)
    end
    return leaves
end

_input_leaves(form::_CallForm) = _add_leaves!(
    _add_leaves!(_Nesting[], form.positional),
    form.keywords,
)

function _usage(form::_CallForm)
    positional = join(String[child.title for child in form.positional.children], ", ")
    keywords = join(String[child.title for child in form.keywords.children], ", ")
    return "model($positional$(isempty(keywords) ? "" : "; ")$keywords)"
end

function _by_name(value)
    named = Dict{Any, Any}()
    for (key, item) in pairs(value)
        named[key isa Symbol ? String(key) : key] = item
    end
    return named
end

function _flatten!(flat::Vector{Any}, nesting::_Nesting, value)
    nesting.kind === :leaf && return push!(flat, value)
    count, is_named = length(nesting.children), nesting.kind === :named
    items = Any[]
    if is_named && value isa Union{AbstractDict, NamedTuple}
        named = _by_name(value)
        for key in nesting.keys
            haskey(named, key) && length(named) == count && push!(items, named[key])
        end
    elseif value isa Union{Tuple, NamedTuple, AbstractVector} && !is_named
        items = _items_of(value)
    end
    if length(items) != count ||
            count == 0 &&
                !(
                    value isa Union{Tuple, NamedTuple, AbstractVector, AbstractDict} &&
                        isempty(value)
                )
        wanted = is_named ?
            "a Dict or a NamedTuple of $(join(nesting.keys, ", "))" :
            "a tuple or a vector of $count values"
        throw(ArgumentError("$(nesting.title) has to be $wanted"))
    end
    for i in 1:count
        _flatten!(flat, nesting.children[i], items[i])
    end
    return flat
end

function _is_flat(form::_CallForm, count::Int)
    children = form.positional.children
    return isempty(form.keywords.keys) &&
        length(children) == count &&
        all(child -> child.kind === :leaf, children)
end

function _flat_inputs(form::_CallForm, inputs::Tuple, keywords::NamedTuple)
    given = _items_of(inputs)
    nfields(keywords) == 0 && _is_flat(form, length(given)) && return given
    return Base.invokelatest(_flattened_inputs, form, given, keywords)::Vector{Any}
end

function _flattened_inputs(form::_CallForm, given::Vector{Any}, keywords::NamedTuple)
    named, flat = Dict{Any, Any}(), Any[]
    for i in 1:nfields(keywords)
        named[String(fieldname(typeof(keywords), i)::Symbol)] = getfield(keywords, i)
    end
    while length(given) < length(form.names) && haskey(named, form.names[length(given) + 1])
        push!(given, pop!(named, form.names[length(given) + 1]))
    end
    fits = length(given) == length(form.positional.children) &&
        length(named) == length(form.keywords.keys)
    for key in form.keywords.keys
        fits &= haskey(named, key)
    end
    fits ||
        throw(ArgumentError("this model has to be called as it was when exported: $(_usage(form))"))
    _flatten!(flat, form.positional, given)
    for i in eachindex(form.keywords.keys)
        _flatten!(flat, form.keywords.children[i], named[form.keywords.keys[i]])
    end
    return flat
end

function _nested!(flat::Vector{Any}, nesting::_Nesting)
    if nesting.kind === :leaf
        value = popfirst!(flat)
        return value isa Tensor && !_is_usable(value) ? nothing : value
    end
    items = Any[_nested!(flat, child) for child in nesting.children]
    nesting.kind === :named && return _dict(nesting.keys, items)
    return nesting.kind === :list ? _narrowed(items) : (items...,)
end
