# Writing as torch.save does, with only what Python reads under `weights_only=True`.

struct _PickleWriter
    pickle::IOBuffer
    storages::Vector{Pair{String, Tensor}}
    keys::Dict{Vector{Int}, Int} # So that tied tensors stay tied.
    place::Vector{Any}           # The keys and indexes that lead to the value at hand.
end

function _write_checkpoint(path::String, value)
    writer = _PickleWriter(IOBuffer(), Pair{String, Tensor}[], Dict{Vector{Int}, Int}(), Any[])
    write(writer.pickle, "\x80\x02")
    _pickle(writer, value)
    write(writer.pickle, '.')
    members = Pair{String, Tensor}["data.pkl" => _bytes_with(String(take!(writer.pickle)))]
    return _write_archive(path, append!(members, writer.storages))
end

function _cannot_save(writer::_PickleWriter, what::String)
    place = join(String["[$(repr(key))]" for key in writer.place[1:min(end, 8)]])
    throw(ArgumentError(
        "save_weights cannot write $what$(isempty(place) ? "" : ", as at $place is")",
    ))
end

function _pickle_at(writer::_PickleWriter, key, value)
    push!(writer.place, key)
    length(writer.place) > _DEEPEST_NESTING &&
        _cannot_save(writer, "what holds itself, or is nested too deeply")
    _pickle(writer, value)
    return pop!(writer.place)
end

"Write the items between a mark and the instruction that takes them."
function _pickle_items(writer::_PickleWriter, items, instruction::Char)
    write(writer.pickle, '(')
    index = 0
    for item in items
        _pickle_at(writer, index += 1, item)
    end
    return write(writer.pickle, instruction)
end

_pickle(writer::_PickleWriter, other) = _cannot_save(writer, "a $(typeof(other))")
_pickle(writer::_PickleWriter, ::Nothing) = write(writer.pickle, 'N')
_pickle(writer::_PickleWriter, flag::Bool) = write(writer.pickle, flag ? 0x88 : 0x89)
_pickle(writer::_PickleWriter, number::AbstractFloat) = write(
    writer.pickle,
    'G',
    hton(Float64(number)),
)
_pickle(writer::_PickleWriter, items::Tuple) = _pickle_items(writer, items, 't')
_pickle(writer::_PickleWriter, array::AbstractArray{<:Number}) = _pickle(writer, Tensor(array))
_pickle(writer::_PickleWriter, items::AbstractSet) = _pickle(
    writer,
    _Pickled("builtins.set", Any[Any[items...]]),
)
_pickle(writer::_PickleWriter, number::Complex) = _pickle(
    writer,
    _Pickled("builtins.complex", Any[Float64.(reim(number))...]),
)

function _pickle(writer::_PickleWriter, object::PythonObject)
    return _cannot_save(writer, "Python's $(object.class)")
end

function _pickle(writer::_PickleWriter, call::_Pickled)
    dot = findlast('.', call.name)::Int
    write(writer.pickle, "c$(call.name[1:(dot - 1)])\n$(call.name[(dot + 1):end])\n")
    call.arguments === nothing && return nothing
    _pickle_items(writer, call.arguments, 't')
    return write(writer.pickle, 'R')
end

function _pickle(writer::_PickleWriter, number::Integer)
    typemin(Int32) <= number <= typemax(Int32) && return write(writer.pickle, 'J', Int32(number))
    wide = big(number)
    count = ndigits(wide; base = 2) ÷ 8 + 1
    count < 256 || _cannot_save(writer, "an integer of more than 255 bytes")
    return write(
        writer.pickle,
        0x8a,
        UInt8(count),
        UInt8[(wide >> (8 * i)) % UInt8 for i in 0:(count - 1)]
    )
end

function _pickle(writer::_PickleWriter, name::Union{AbstractString, Symbol})
    text = String(name)
    isvalid(text) || _cannot_save(writer, "a string that is not UTF-8")
    return write(writer.pickle, 'X', UInt32(sizeof(text)), text)
end

function _pickle(writer::_PickleWriter, type::DataType)
    name = _name_of(type, :python)
    return isempty(name) ?
        _cannot_save(writer, "the type $type") :
        _pickle(writer, _Pickled("torch.$name", nothing))
end

function _pickle(writer::_PickleWriter, bytes::Vector{UInt8})
    return _pickle(writer, _Pickled("_codecs.encode", Any[String(Char.(bytes)), "latin1"]))
end

# Python's optimizers number their parameters in lists of integers.
for list in (AbstractVector, AbstractVector{Int})
    @eval _pickle(writer::_PickleWriter, items::$list) = (
        write(writer.pickle, ']');
        _pickle_items(writer, items, 'e')
    )
end
_pickle(writer::_PickleWriter, vector::AbstractVector{<:Number}) = _pickle(writer, Tensor(vector))

function _pickle(writer::_PickleWriter, entries::Union{AbstractDict, NamedTuple})
    write(writer.pickle, "}(")
    for (key, value) in pairs(entries)
        key isa Union{AbstractArray, AbstractDict, AbstractSet, NamedTuple} &&
            _cannot_save(writer, "a $(typeof(key)) as a key")
        _pickle(writer, key)
        _pickle_at(writer, key, value)
    end
    return write(writer.pickle, 'u')
end

"A reference to the member of the zip that has a tensor's elements."
struct _StorageOf
    tensor::Tensor
end

function _pickle(writer::_PickleWriter, storage::_StorageOf)
    tensor, count = storage.tensor, length(writer.storages)
    # A view that is conjugated or negated only when read has its base's memory and other values.
    is_plain = !aten_is_conj(tensor) && !aten_is_neg(tensor)
    key = is_plain ? get!(writer.keys, _identity_of(tensor), count) : count
    key == count && push!(writer.storages, "data/$key" => tensor)
    name = _name_of(eltype(tensor), :storage)
    class = _Pickled(
        isempty(name) ? "torch.storage.UntypedStorage" : "torch.$(name)Storage",
        nothing,
    )
    _pickle_items(
        writer,
        Any["storage", class, string(key), "cpu", isempty(name) ? sizeof(tensor) : length(tensor)],
        't',
    )
    return write(writer.pickle, 'Q')
end

function _pickle(writer::_PickleWriter, tensor::Tensor)
    type, sizes = eltype(tensor), _sizes(tensor)
    _has_values(tensor) || _cannot_save(writer, "a tensor with no values")
    isempty(_name_of(type, :python)) && _cannot_save(writer, "a tensor of $type")
    _facts(tensor).storage == C_NULL && return Base.invokelatest(_pickle_sparse, writer, tensor)
    steps = Int[prod(sizes[(axis + 1):end]) for axis in eachindex(sizes)]
    hooks = _Pickled("collections.OrderedDict", Any[])
    given = Any[
        _StorageOf(tensor),
        0,
        (sizes...,),
        (steps...,),
        at_requires_grad(tensor) != 0,
        hooks,
    ]
    has_class = !isempty(_name_of(type, :storage))
    has_class || push!(given, type)
    return _pickle(writer, _Pickled("torch._utils._rebuild_tensor_v$(has_class ? 2 : 3)", given))
end

function _pickle_sparse(writer::_PickleWriter, tensor::Tensor)
    parts = try
        (aten__indices(aten_detach(tensor)), aten__values(aten_detach(tensor)), size(tensor))
    catch failure
        failure isa TorchError ?
            _cannot_save(writer, "a sparse tensor other than in COO's layout") :
            rethrow()
    end
    layout = _Pickled("torch.serialization._get_layout", Any["torch.sparse_coo"])
    return _pickle(writer, _Pickled("torch._utils._rebuild_sparse_tensor", Any[layout, parts]))
end
