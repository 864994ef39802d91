# What every reader and writer of files needs: bytes as tensors, limits, and errors that name the file.

const _DEEPEST_NESTING = 200

"What torchart_file_kind says."
const _FILE_KINDS = (:script, :package, :checkpoint, :exported, :safetensors, :pickles, :index)

_path(given::AbstractString) = startswith(given, "~/") ?
    expanduser(String(given)::String) :
    String(given)::String

_file_kind(path::String) = _FILE_KINDS[torchart_file_kind(path) + 1]

"A fault in a file. Its text follows the file's name."
struct _BadFile <: Exception
    text::String
end

@noinline _damaged(how::String) = throw(_BadFile("is damaged: $how."))
@noinline _too_deep() = throw(_BadFile(
    "is nested deeper than $_DEEPEST_NESTING levels, the limit.",
))

# What code throws when a file's values do not have the form that its format promises.
const _Misshapen = Union{
    TypeError,
    KeyError,
    BoundsError,
    InexactError,
    ArgumentError,
    EOFError,
    OverflowError,
    DimensionMismatch,
}

"A MethodError is a fault of ours, unless it comes from looking into a value that has no such parts."
function _is_misshapen(failure)
    failure isa MethodError || return failure isa _Misshapen
    is_look = failure.f in (getindex, get, haskey, iterate)
    return failure.f === convert ||
        is_look && failure.args[1] isa Union{Nothing, Number, String, Vector, Tuple, Dict}
end

"Call `read`, and have its faults name the file. Julia compiles only the reader that it is given."
function _reading(read, path::String, arguments...)
    try
        return Base.invokelatest(read, arguments...)
    catch failure
        failure isa _BadFile && throw(TorchError("$path $(failure.text)"))
        failure isa SystemError &&
            throw(TorchError("cannot read $path: $(Libc.strerror(failure.errnum))"))
        _is_misshapen(failure) || rethrow()
        how = failure isa KeyError ?
            "it lacks $(failure.key)" :
            failure isa EOFError ? "it ends too early" : "its contents are not what its format says"
        throw(TorchError("$path is damaged: $how."))
    end
end

_new_tensor(sizes::Vector{Int}, dtype::Int) = aten_empty_memory_format(sizes; dtype)
_new_bytes(count::Int) = _new_tensor(Int[count], _dtype(UInt8))
_start_of(bytes::Tensor) = Ptr{UInt8}(_facts(bytes).storage_start)

function _text_in(bytes::Tensor)
    count = length(bytes)
    return count == 0 ? "" : GC.@preserve bytes unsafe_string(_start_of(bytes), count)
end

function _bytes_with(text::String)
    bytes = _new_bytes(sizeof(text))
    GC.@preserve bytes text unsafe_copyto!(_start_of(bytes), pointer(text), sizeof(text))
    return bytes
end

"Read straight into a new tensor, so that loading needs no more memory than the tensors do."
function _read_tensor(file::IOStream, sizes::Vector{Int}, type::DataType)
    count = Base.checked_mul(_element_count(sizes), sizeof(type))
    0 <= count <= filesize(file) - position(file) || _damaged("it ends too early")
    tensor = _new_tensor(sizes, _dtype(type))
    count == 0 || GC.@preserve tensor unsafe_read(file, _start_of(tensor), count)
    return tensor
end

"A tensor of its own over the memory of `owner`. libtorch would enlarge memory that is too small."
function _tensor_in(
    owner::Tensor,
    type::DataType,
    offset::Int,
    sizes::Vector{Int},
    steps::Vector{Int},
)
    length(sizes) == length(steps) || _damaged("a tensor's sizes and strides differ in length")
    last = Int128(offset)
    for axis in eachindex(sizes)
        min(sizes[axis], steps[axis]) >= 0 || _damaged("a tensor has a negative size or stride")
        last = min(last + widemul(max(sizes[axis] - 1, 0), steps[axis]), Int128(typemax(Int)))
    end
    is_empty = _element_count(sizes) == 0
    is_empty ||
        0 <= offset && (last + 1) * sizeof(type) <= _facts(owner).storage_bytes ||
        _damaged("a tensor is larger than its data")
    tensor = aten_new_empty(owner, Int[0]; dtype = _dtype(type))
    _free(aten_set__source_Storage_storage_offset(
        tensor,
        owner,
        is_empty ? 0 : offset,
        sizes,
        steps,
    ))
    return tensor
end

_integers(items) = Int[item::Int for item in items::Union{Tuple, Vector}]

"The members of a zip, as tensors of bytes by name."
function _members(archive::IValue)
    members = Dict{String, Tensor}()
    for (name, bytes) in _entries(archive)
        members[name] = bytes
    end
    if haskey(members, "byteorder") && _text_in(members["byteorder"]) != "little"
        throw(_BadFile("is from a big-endian machine. Load it in Python here, and save it again."))
    end
    return members
end

function _write_archive(path::String, members::Vector{Pair{String, Tensor}})
    return torchart_archive_write(
        path,
        Tensor[bytes for (_, bytes) in members],
        String[name for (name, _) in members]
    )
end
