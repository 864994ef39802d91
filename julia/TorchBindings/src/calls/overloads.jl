# Choosing an operator's overload by the types of the arguments, when a call is compiled.

_is_integer(@nospecialize(type)) = type <: Integer && !(type <: Bool)

function _suits_list(@nospecialize(type), item::String, is_strict::Bool)
    if !(type <: Union{Tuple, AbstractArray})
        return !is_strict && (type <: Number ? _suits(type, item, false) : type <: Base.Generator)
    end
    for each in (type <: Tuple ? Any[fieldtypes(type)...] : Any[eltype(type)])
        (each === Any || each === Union{}) && continue
        for member in Base.uniontypes(each)
            _suits(member, item, is_strict) || return false
        end
    end
    return true
end

"Whether a type suits a kind of parameter. Some forms are taken only if nothing suits better."
function _suits(@nospecialize(type), kind::String, is_strict::Bool)::Bool
    is_list = occursin("_list", kind)
    is_optional = is_list ? endswith(kind, "_or_none") : startswith(kind, "optional_")
    is_optional && type === Nothing && return true
    is_list && return _suits_list(type, String(first(split(kind, "_list"))), is_strict)
    kind = _item_kind(kind)
    kind in ("tensor", "storage") && return type === Tensor
    kind == "scalar" && return type <: Union{Number, Scalar}
    kind == "generator" && return type === Generator
    kind == "double" && return type <: Real
    kind == "bool" && return type <: (is_strict ? Bool : Integer)
    kind == "dtype" && return type <: Type || (!is_strict && _is_integer(type))
    kind in ("string", "dimname", "device_name") && return type <: Union{AbstractString, Symbol}
    return is_strict ? _is_integer(type) : type <: Integer
end

function _takes(signature::_Signature, given::Vector{_Given}, few_keywords::Bool, is_strict::Bool)
    matched = _match(signature, given, few_keywords)
    matched isa String && return false
    for slot in signature.slots
        haskey(matched, slot.name) || continue
        _suits((matched[slot.name]::_Given).type, slot.kind, is_strict) || return false
    end
    return true
end

"The overload to call, or else why there is none."
function _overload_for(family::_Signature, given::Vector{_Given})
    members = _Signature[_Signature(Symbol(slot.kind)) for slot in family.slots]
    # The one with no overload name comes first, as a call of it has to keep its meaning.
    index = findfirst(member -> member.name === Symbol(:_, family.name), members)
    unnamed = index === nothing ? _Signature[] : members[index:index]
    for few_keywords in (true, false)
        for (candidates, is_strict) in ((unnamed, false), (members, true), (members, false))
            for member in candidates
                _takes(member, given, few_keywords, is_strict) && return member
            end
        end
    end
    isempty(unnamed) || return unnamed[1]
    names = join(String[slot.kind for slot in family.slots], ", ")
    return "no overload of $(family.name) takes these arguments. There are $names"
end
