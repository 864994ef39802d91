# safetensors: the length of a header in JSON, that header, and the tensors' bytes with no gaps.

const _LARGEST_HEADER = 100_000_000

function _safetensors_in(file::IOStream)
    header_size = read(file, Int64)
    header_size <= _LARGEST_HEADER ||
        throw(_BadFile("has a header of more than 100 MB, the limit."))
    header_size <= filesize(file) - 8 || _damaged("it ends too early")
    header = _json(String(read(file, header_size)))::_Object
    delete!(header, "__metadata__")
    start, tensors, ends = position(file), Dict{String, Tensor}(), Dict{Int, Int}()
    room = filesize(file) - start
    for (name, entry) in header
        type, sizes = _known_type(:safetensors, entry["dtype"]::String), _integers(entry["shape"])
        # safetensors counts each of the two numbers in a byte.
        if entry["dtype"] == "F4"
            iseven(sizes[end]) ||
                throw(_BadFile(
                    "has $name in F4 with rows of an odd length, which libtorch cannot pack.",
                ))
            sizes[end] ÷= 2
        end
        from, to = _integers(entry["data_offsets"])
        0 <= from <= to &&
            all(>=(0), sizes) &&
            to - from == Base.checked_mul(_element_count(sizes), sizeof(type)) ||
            _damaged("the size of $name is not that of its data")
        (room -= to - from) >= 0 && to <= filesize(file) - start || _damaged("it ends too early")
        from < to && (ends[from] = to)
        tensors[name] = _read_tensor(seek(file, start + from), sizes, type)
    end
    covered = 0
    while haskey(ends, covered)
        covered = ends[covered]
    end
    start + covered == filesize(file) || _damaged("its tensors overlap, or leave part of it unused")
    return tensors
end

function _for_safetensors(name, value)
    advice = "Name the file .pt for anything else."
    name isa Union{AbstractString, Symbol} &&
        isvalid(String(name)) &&
        String(name) != "__metadata__" ||
        throw(ArgumentError("safetensors cannot have the name $(repr(name)). $advice"))
    value isa Union{Tensor, AbstractArray{<:Number}} ||
        throw(ArgumentError(
            "safetensors holds only tensors, and $name is a $(typeof(value)). $advice",
        ))
    tensor = value isa Tensor ? value : Tensor(value)
    _has_values(tensor) &&
        _facts(tensor).storage != C_NULL &&
        !isempty(_name_of(eltype(tensor), :safetensors)) ||
        throw(ArgumentError(
            "safetensors cannot hold $name, which is sparse, has no values or is of $(eltype(tensor)). $advice",
        ))
    return tensor::Tensor
end

function _write_safetensors(path::String, weights)
    weights isa Union{AbstractDict, NamedTuple} ||
        throw(ArgumentError("safetensors holds tensors by name, and not a $(typeof(weights))"))
    tensors = Dict{String, Tensor}()
    for (name, value) in pairs(weights)
        tensor = _for_safetensors(name, value)
        haskey(tensors, String(name)) && throw(ArgumentError("two tensors have the name $name"))
        tensors[String(name)] = tensor
    end
    # transformers wants to be told whose tensors they are.
    header, parts, position = IOBuffer(), Tensor[], 0
    print(header, """{"__metadata__":{"format":"pt"}""")
    # The widest first, so that each lies at a multiple of its element's size.
    for width in (8, 4, 2, 1), name in sort!(collect(keys(tensors)))
        tensor = tensors[name]
        _facts(tensor).element_size == width || continue
        dtype, sizes = _name_of(eltype(tensor), :safetensors), _sizes(tensor)
        dtype == "F4" && (sizes[end] *= 2)
        offsets = "$position,$(position += sizeof(tensor))"
        print(
            header,
            """,$(_json_quoted(name)):{"dtype":"$dtype","shape":[$(join(sizes, ','))],"data_offsets":[$offsets]}""",
        )
        push!(parts, tensor)
    end
    text = String(take!(header)) * "}"
    text *= " "^mod(-sizeof(text), 8)
    sizeof(text) <= _LARGEST_HEADER ||
        throw(ArgumentError("the names are too long for safetensors' header"))
    return torchart_file_write(
        path,
        pushfirst!(parts, _bytes_with(sprint(write, sizeof(text)) * text)),
    )
end
