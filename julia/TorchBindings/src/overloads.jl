# Choosing an operator's overload by the types of the arguments, when a call is compiled.
# Each line of _OVERLOADS has a name, the function for one overload, and its parameters as
# name:kind. A parameter with a default ends in =, and a keyword starts with *.

_is_integer(type) = type <: Integer && !(type <: Bool)

function _item_types(type)
    type <: Tuple && return collect(fieldtypes(type))
    return type <: AbstractArray ? [eltype(type)] : nothing
end

"Whether a value of this type suits a kind of parameter. Some forms are taken only if nothing suits better."
function _suits(type, kind::AbstractString, is_strict::Bool)
    (startswith(kind, "optional_") && !occursin("_list", kind) || endswith(kind, "_or_none")) && type === Nothing && return true
    if occursin("_list", kind)
        item, items = first(split(kind, "_list")), _item_types(type)
        items === nothing && return !is_strict && (type <: Number ? _suits(type, item, false) : type <: Base.Generator)
        return all(each -> each === Any || each === Union{} || all(t -> _suits(t, item, is_strict), Base.uniontypes(each)), items)
    end
    kind = replace(kind, "optional_" => "")
    kind in ("tensor", "storage") && return type === Tensor
    kind == "scalar" && return type <: Union{Number,Scalar}
    kind == "generator" && return type === Generator
    kind == "double" && return type <: Real
    kind == "bool" && return type <: (is_strict ? Bool : Integer)
    kind == "dtype" && return type <: Type || (!is_strict && _is_integer(type))
    kind in ("string", "dimname", "device_name") && return type <: Union{AbstractString,Symbol}
    return is_strict ? _is_integer(type) : type <: Integer
end

function _takes(parameters, positional, keywords, is_strict::Bool)
    declared = [match(r"(\*?)(\w+):(\w+)(=?)", word).captures for word in parameters]
    names = [name for (star, name) in declared if isempty(star)]
    length(positional) <= length(names) || return false
    given = Dict{String,Any}(zip(names, positional))
    for name in fieldnames(keywords)
        given["*$name"] = fieldtype(keywords, name)
    end
    suits((star, name, kind, default)) = haskey(given, star * name) ? _suits(pop!(given, star * name), kind, is_strict) : !isempty(default)
    return all(suits, declared) && isempty(given)
end

function _overload_for(name::Symbol, positional, keywords)
    rows = [split(line.match) for line in eachmatch(Regex("(?m)^$name .*"), _OVERLOADS)]
    # The one with no overload name comes first, as a call of it has to keep its meaning.
    unnamed = filter(row -> row[2] == "_$name", rows)
    for (candidates, is_strict) in ((unnamed, false), (rows, true), (rows, false)), row in candidates
        _takes(row[3:end], positional, keywords, is_strict) && return Symbol(row[2])
    end
    return isempty(unnamed) ? "no overload of $name takes these arguments. There are " * join((row[2] for row in rows), ", ") :
           Symbol("_$name")
end

@generated function _dispatch(::Val{name}, positional::Tuple, keywords::NamedTuple) where {name}
    chosen = _overload_for(name, collect(fieldtypes(positional)), keywords)
    return chosen isa Symbol ? :($chosen(positional...; keywords...)) : :(throw(ArgumentError($chosen)))
end
