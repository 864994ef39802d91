# From a pickle's tree to Julia's values.

"""
    PythonObject

What a checkpoint holds and Julia cannot. It has the name of its `class`, and what Python would
build it from: the `arguments` of that class, the `items` and `entries` of a container, and its
`state`, which is mostly a `Dict` of its attributes. None of its code is ever run.
"""
mutable struct PythonObject
    class::String
    arguments::Vector{Any}
    items::Vector{Any}
    entries::AbstractDict
    state::Any
end

PythonObject(class::String) = PythonObject(class, Any[], Any[], Dict{Any, Any}(), nothing)
Base.show(io::IO, object::PythonObject) = print(io, "PythonObject(", object.class, ")")

# Each length and nesting of a tuple is a type of its own, for which Julia has to compile.
const _LARGEST_TUPLE, _LARGEST_KEY = 1000, 32

mutable struct _Unpickling
    storages::Dict{String, Tensor}
    made::IdDict{Any, Any}
    room::Int # A pickle can use one value again and again, and each use may be a copy.
end

function _unpickled(tree, storages::Dict{String, Tensor}, pickle_size::Int)
    return _value_from(tree, _Unpickling(storages, IdDict{Any, Any}(), 8 * pickle_size), 0)
end

function _values_from(trees::Vector{Any}, context::_Unpickling, depth::Int)
    return Any[_value_from(tree, context, depth + 1) for tree in trees]
end

function _value_from(tree, context::_Unpickling, depth::Int)
    tree isa _Pickled || return tree
    haskey(context.made, tree) && return context.made[tree]
    depth > _DEEPEST_NESTING && _too_deep()
    arguments = tree.arguments
    arguments === nothing && return context.made[tree] = _named_value(tree.name)
    # What refers back to this gets it as an object, also where it then becomes something else.
    object = context.made[tree] = PythonObject(tree.name)
    object.arguments = _values_from(arguments, context, depth)
    object.items = _values_from(tree.items, context, depth)
    isempty(tree.entries) || (object.entries = _hashed(_values_from(tree.entries, context, depth)))
    object.state = _value_from(tree.state, context, depth + 1)
    tree.name == _PERSISTENT && return context.made[tree] = _storage(object, context.storages)
    rebuild = get(_REBUILDERS, tree.name, nothing)
    rebuild === nothing && return object
    value = context.made[tree] = rebuild(object)
    context.room -= value isa Union{Array, AbstractSet, AbstractDict, String} ?
        length(value)::Int :
        0
    context.room < 0 && _damaged("its pickle unfolds into far more than its own size")
    return value
end

function _weight(value)
    weight = 1
    for i in 1:(value isa Tuple ? nfields(value) : 0)
        weight += _weight(getfield(value, i))
    end
    return weight
end

function _tuple_with(items::Vector{Any})
    weight = 0
    for item in items
        (weight += _weight(item)) > _LARGEST_TUPLE && return _narrowed(items)
    end
    return (items...,)
end

function _require_key(key)
    _weight(key) <= _LARGEST_KEY ||
        throw(_BadFile("has a key of more than $_LARGEST_KEY values, the limit."))
    for i in 1:(key isa Tuple ? nfields(key) : 0)
        _require_key(getfield(key, i))
    end
    key isa Union{Vector{Any}, Vector{<:Vector}, AbstractDict} &&
        _damaged("it has a list or a dict as a key")
    return key
end

function _hashed(entries::Vector{Any})
    iseven(length(entries)) || _damaged("it has a key with no value")
    keys, items = Any[_require_key(key) for key in entries[1:2:end]], entries[2:2:end]
    # Python tells tensors apart by their identity, and Julia by their values.
    for key in keys
        key isa Tensor && return Base.invokelatest(IdDict{Any, Any}, zip(keys, items))
    end
    return _dict(keys, items)
end

"A container's contents, which it may also get as its first argument."
function _contents(object::PythonObject)
    return isempty(object.arguments) ?
        object.items :
        append!(Any[each for each in object.arguments[1]::Union{Vector, Tuple}], object.items)
end

function _as_dict(object::PythonObject)
    given = isempty(object.arguments) ? nothing : object.arguments[1]
    given isa AbstractDict && return given
    # Python 2 gave an OrderedDict its pairs in a list.
    given isa Vector || return object.entries
    return _hashed(Any[pair[side] for pair in given for side in 1:2])
end

_as_set(object::PythonObject) = Set(_narrowed(
    Any[_require_key(item) for item in _contents(object)]
))

function _as_bytes(object::PythonObject)
    isempty(object.arguments) && return UInt8[]
    given = object.arguments[1]
    given isa Vector{UInt8} && return given
    # Protocol 2 has no bytes, so each stands as the character of that number.
    is_latin = length(object.arguments) == 2 && object.arguments[2] in ("latin1", "latin-1")
    return is_latin && isvalid(given::String) ? UInt8[UInt8(sign) for sign in given] : object
end

const _NUMPY_TYPES = _Object(
    "b1" => Bool,
    "i1" => Int8,
    "i2" => Int16,
    "i4" => Int32,
    "i8" => Int64,
    "u1" => UInt8,
    "u2" => UInt16,
    "u4" => UInt32,
    "u8" => UInt64,
    "f2" => Float16,
    "f4" => Float32,
    "f8" => Float64,
    "c8" => ComplexF32,
    "c16" => ComplexF64,
)

function _numpy_array(
    object::PythonObject,
    dtype::PythonObject,
    bytes,
    shape::Tuple,
    is_column_major::Bool,
)
    type = get(_NUMPY_TYPES, dtype.arguments[1]::String, nothing)
    (type === nothing || dtype.state[2] == ">" || length(shape) > 32) && return object
    data = bytes isa String ? Vector{UInt8}(bytes) : bytes::Vector{UInt8}
    sizes = _integers(shape)
    _element_count(sizes) * sizeof(type) == length(data) && all(>=(0), sizes) ||
        _damaged("an array's size is not that of its data")
    array = Array{type}(undef, (is_column_major ? sizes : reverse(sizes))...)
    GC.@preserve array data unsafe_copyto!(Ptr{UInt8}(pointer(array)), pointer(data), length(data))
    return is_column_major || length(sizes) < 2 ? array : permutedims(array, length(sizes):-1:1)
end

function _as_numpy_number(object::PythonObject)
    array = _numpy_array(object, object.arguments[1]::PythonObject, object.arguments[2], (), true)
    return array isa Array ? array[] : object
end

function _as_numpy_array(object::PythonObject)
    state = object.state
    state isa Tuple && length(state) == 5 || return object
    return _numpy_array(object, state[3]::PythonObject, state[5], state[2]::Tuple, state[4]::Bool)
end

function _as_numpy_buffer(object::PythonObject)
    bytes, dtype, shape, order = object.arguments
    return order in ("C", "F") ?
        _numpy_array(object, dtype::PythonObject, bytes, shape::Tuple, order == "F") :
        object
end

"By a class or a function of Python's, what makes Julia's value of the `PythonObject`."
const _REBUILDERS = _Object(
    "builtins.tuple" => object -> _tuple_with(_contents(object)),
    "builtins.list" => object -> _narrowed(_contents(object)),
    "builtins.dict" => _as_dict,
    "builtins.set" => _as_set,
    "builtins.frozenset" => _as_set,
    "builtins.bytes" => _as_bytes,
    "builtins.bytearray" => _as_bytes,
    "builtins.complex" =>
        object -> complex(object.arguments[1]::Float64, object.arguments[2]::Float64),
    "_codecs.encode" => _as_bytes,
    "collections.OrderedDict" => _as_dict,
    "collections.Counter" => _as_dict,
    "collections.defaultdict" => _as_dict,
    "collections.deque" => object -> _narrowed(_contents(object)),
    "torch.Size" => object -> _tuple_with(_contents(object)),
    "torch.device" => object -> join(Union{String, Int}[part for part in object.arguments], ':'),
    "torch.torch_version.TorchVersion" => object -> object.arguments[1]::String,
    "torch.serialization._get_layout" => object -> object.arguments[1]::String,
)

for within in ("numpy.core", "numpy._core")
    _REBUILDERS["$within.multiarray.scalar"] = _as_numpy_number
    _REBUILDERS["$within.multiarray._reconstruct"] = _as_numpy_array
    _REBUILDERS["$within.numeric._frombuffer"] = _as_numpy_buffer
end
