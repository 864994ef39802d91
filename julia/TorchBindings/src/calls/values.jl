# The values that go into a model and come out of it.

"What torchart_value_kind says."
const _VALUE_KINDS = (:none, :tensor, :double, :int, :bool, :tuple, :string, :list, :dict)

"`lent` gives what stands for a tensor, as in `_lending`."
function _ivalue(value, lent = identity)::IValue
    value isa IValue && return value
    value isa Tensor && return ati_tensor(lent(value)::Tensor)
    value === nothing && return torchart_value_none()
    value isa Bool && return torchart_value_bool(value)
    value isa Integer && return ati_int(Int(value)::Int)
    value isa Real && return ati_double(Float64(value)::Float64)
    value isa Complex && return torchart_value_complex(real(value), imag(value))
    value isa Union{AbstractString, Symbol} &&
        return torchart_value_text(Vector{UInt8}(String(value)::String))
    value isa Union{Tuple, NamedTuple} && return _passing(ati_tuple, _items_of(value), lent)
    value isa AbstractVector && return _passing(torchart_value_list, _items_of(value), lent)
    value isa AbstractDict ||
        throw(ArgumentError(
            "a model cannot take a $(typeof(value)); for an array, give Tensor(array)",
        ))
    items = Any[]
    for (key, item) in value
        push!(items, key, item)
    end
    return _passing(torchart_value_dict, items, lent)
end

_items_of(items::Vector{Any}) = items
_items_of(items::Union{Tuple, NamedTuple}) = Any[getfield(items, i) for i in 1:nfields(items)]
_items_of(items) = Any[item for item in items]

"Call `f` with the items' handles, and then free those, which would keep tensors alive for a while."
function _passing(f, items::Vector{Any}, lent = identity)
    handles = IValue[_ivalue(item, lent) for item in items]
    result = f(handles)::IValue
    for i in eachindex(items)
        handles[i] === items[i] || _free(handles[i])
    end
    return result
end

function _common_type(items::Vector{Any})
    type = Union{}
    for item in items
        item isa type || (type = Base.promote_typejoin(type, typeof(item)))
    end
    return isempty(items) ? Any : type
end

function _narrowed(items::Vector{Any})
    narrow = Vector{_common_type(items)}(undef, length(items))
    for i in eachindex(items)
        narrow[i] = items[i]
    end
    return narrow
end

function _dict(keys::Vector{Any}, items::Vector{Any})
    dict = Dict{_common_type(keys), _common_type(items)}()
    for i in eachindex(keys)
        dict[keys[i]] = items[i]
    end
    return dict
end

"The items of a tuple or a list, or a dict's keys and values in turn. It frees the handle."
function _unpacked(value::IValue)
    is_tuple = _VALUE_KINDS[torchart_value_kind(value) + 1] === :tuple
    tuple = is_tuple ? value : torchart_value_items(value)
    items = Any[_julia_value(item) for item in ati_to_tuple(tuple, ati_tuple_length(tuple))]
    _free(value)
    _free(tuple)
    return items
end

"A dict with strings as keys, in its own order."
function _entries(dict::IValue)
    items = _unpacked(dict)
    return Pair{String, Any}[
        Pair{String, Any}(items[i]::String, items[i + 1])
        for i in 1:2:length(items)
    ]
end

function _text_of(value::IValue)
    start, count = Ptr{UInt8}(torchart_value_text_data(value)), torchart_value_text_size(value)
    return GC.@preserve value unsafe_string(start, count)
end

"Convert a value, and free its handle."
function _julia_value(value::IValue)
    kind = _VALUE_KINDS[torchart_value_kind(value) + 1]
    if kind in (:tuple, :list, :dict)
        items = _unpacked(value)
        kind === :tuple && return (items...,)
        return kind === :list ? _narrowed(items) : _dict(items[1:2:end], items[2:2:end])
    end
    converted = kind === :tensor ?
        ati_to_tensor(value) :
        kind === :double ?
            ati_to_double(value) :
            kind === :int ?
                ati_to_int(value) :
                kind === :bool ?
                    torchart_value_to_bool(value) != 0 :
                    kind === :string ? _text_of(value) : nothing
    _free(value)
    return converted
end
