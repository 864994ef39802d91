# The ways in which torch.save writes a tensor. One of an unknown kind stays a PythonObject.

function _named_value(name::String)
    type = startswith(name, "torch.") ? _type_named(:python, name[7:end]) : nothing
    return type === nothing ? PythonObject(name) : type
end

# A quantized tensor is made from its integers.
const _OTHER_STORAGES = _Object(
    "storage.Untyped" => UInt8,
    "QUInt8" => UInt8,
    "QInt8" => Int8,
    "QInt32" => Int32,
)

function _storage_type(class::String)
    found = match(r"^torch\.(?:cuda\.)?(.+)Storage$", class)
    found === nothing && return nothing
    name = String(found[1])
    return get(_OTHER_STORAGES, name, _type_named(:storage, name))
end

"A storage as a vector. Its reference is (\"storage\", its class, its key, its device, its length)."
function _storage(reference::PythonObject, storages::Dict{String, Tensor})
    fields = reference.arguments[1]
    fields isa Tuple && fields[1] === "storage" || return reference
    type = _storage_type((fields[2]::PythonObject).class)
    is_part_of_another = length(fields) > 5 && fields[6] !== nothing
    (type === nothing || is_part_of_another) && return fields[2]
    return _tensor_in(storages[fields[3]::String], type, 0, Int[fields[5]::Int], Int[1])
end

function _dense(arguments::Vector{Any}, type::DataType)
    return _tensor_in(
        arguments[1]::Tensor,
        type,
        arguments[2]::Int,
        _integers(arguments[3]),
        _integers(arguments[4]),
    )
end

function _as_dense(object::PythonObject)
    given, has_dtype = object.arguments, endswith(object.class, "_v3")
    given[1] isa Tensor && (!has_dtype || given[7] isa DataType) || return object
    tensor = _dense(given, has_dtype ? given[7] : eltype(given[1]))
    flags = get(given, has_dtype ? 8 : 7, nothing)
    flags === nothing || (tensor = Base.invokelatest(_with_flags, tensor, flags::AbstractDict))
    return _wanting_gradients(tensor, get(given, 5, false))
end

function _with_flags(tensor::Tensor, flags::AbstractDict)
    get(flags, "conj", false)::Bool && (tensor = aten_conj_physical(tensor))
    return get(flags, "neg", false)::Bool ? aten_neg(tensor) : tensor
end

_wanting_gradients(tensor, wanted) = tensor isa Tensor && wanted::Bool ?
    aten_requires_grad_(tensor, true) :
    tensor

"libtorch's numbers."
const _LAYOUTS = _Object(
    "torch.strided" => 0,
    "torch.sparse_coo" => 1,
    "torch.sparse_csr" => 2,
    "torch._mkldnn" => 3,
    "torch.sparse_csc" => 4,
    "torch.sparse_bsr" => 5,
    "torch.sparse_bsc" => 6,
)

# libtorch's kernels trust a sparse tensor's indexes, so those are checked first.
function _as_sparse(object::PythonObject)
    layout, parts = _LAYOUTS[object.arguments[1]::String], object.arguments[2]
    if object.arguments[1] == "torch.sparse_coo"
        indexes, elements, sizes = parts[1]::Tensor, parts[2]::Tensor, _integers(parts[3])
        aten__validate_sparse_coo_tensor_args(indexes, elements, sizes)
        return aten__sparse_coo_tensor_unsafe(
            indexes,
            elements,
            sizes;
            dtype = eltype(elements),
            layout,
        )
    end
    given = (parts[1]::Tensor, parts[2]::Tensor, parts[3]::Tensor, _integers(parts[4]))
    aten__validate_sparse_compressed_tensor_args(given..., layout)
    return aten__sparse_compressed_tensor_unsafe(given...; dtype = eltype(given[3]), layout)
end

function _as_quantized(object::PythonObject)
    given = object.arguments
    given[1] isa Tensor || return object
    integers, scheme = _dense(given, eltype(given[1])), given[5]::Tuple
    length(scheme) == 3 &&
        return aten__make_per_tensor_quantized_tensor(integers, scheme[2]::Float64, scheme[3]::Int)
    scales, zero_points = (
        each isa Tensor ? each : Tensor(each::Vector{<:Real})
        for each in scheme[2:3]
    )
    return aten__make_per_channel_quantized_tensor(integers, scales, zero_points, scheme[4]::Int)
end

function _as_meta(object::PythonObject)
    dtype, sizes, steps, wanted = object.arguments
    tensor = aten_empty_strided(
        _integers(sizes),
        _integers(steps);
        dtype = dtype::DataType,
        device = "meta",
    )
    return _wanting_gradients(tensor, wanted)
end

"A subclass, or a tensor with attributes. It names the function that makes the plain tensor."
function _as_plain_tensor(object::PythonObject)
    inner = PythonObject((object.arguments[1]::PythonObject).class)
    inner.arguments = Any[each for each in object.arguments[3]::Tuple]
    return haskey(_TENSOR_REBUILDERS, inner.class) ? _TENSOR_REBUILDERS[inner.class](inner) : object
end

_as_parameter(object::PythonObject) = _wanting_gradients(object.arguments[1], object.arguments[2])

function _as_moved(object::PythonObject)
    given = object.arguments
    given[1] isa Union{Tensor, Array{<:Number}} || return object
    return _wanting_gradients(aten_to_dtype(Tensor(given[1]), given[2]::DataType), given[4])
end

const _TENSOR_REBUILDERS = _Object(
    "torch._utils._rebuild_tensor" => _as_dense,
    "torch._utils._rebuild_tensor_v2" => _as_dense,
    "torch._utils._rebuild_tensor_v3" => _as_dense,
    "torch._utils._rebuild_sparse_tensor" => _as_sparse,
    "torch._utils._rebuild_qtensor" => _as_quantized,
    "torch._utils._rebuild_meta_tensor_no_storage" => _as_meta,
    "torch._utils._rebuild_parameter" => _as_parameter,
    "torch._utils._rebuild_parameter_with_state" => _as_parameter,
    "torch._utils._rebuild_device_tensor_from_numpy" => _as_moved,
    "torch._utils._rebuild_device_tensor_from_cpu_tensor" => _as_moved,
)

merge!(_REBUILDERS, _TENSOR_REBUILDERS)
_REBUILDERS["torch._tensor._rebuild_from_type"] = _as_plain_tensor
_REBUILDERS["torch._tensor._rebuild_from_type_v2"] = _as_plain_tensor
