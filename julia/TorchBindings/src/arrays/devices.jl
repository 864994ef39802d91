# What differs on a GPU: it may lack Float64, and reading a value from it has to wait for it.

_is_on_host(tensor::Tensor) = _facts(tensor).is_readable != 0 || device(tensor) == "cpu"
_is_on_gpu(@nospecialize(value)) = value isa Tensor && !_is_on_host(value) && _has_values(value)

const _HAS_FLOAT64, _HAS_FLOAT64_LOCK = Dict{String, Bool}(), ReentrantLock()

function _takes_float64(name::String)
    try
        _free(aten_empty_memory_format([1]; dtype = Float64, device = name))
        return true
    catch failure
        failure isa TorchError && occursin(r"float64|double"i, failure.message) || rethrow()
        return false
    end
end

function _has_float64(like::Tensor)
    _is_on_host(like) && return true
    name = device(like)
    return lock(() -> get!(() -> _takes_float64(name), _HAS_FLOAT64, name), _HAS_FLOAT64_LOCK)::Bool
end

"The type that stands for `type` on the device of `like`."
function _available(@nospecialize(type::Type), like::Tensor)
    (type === Float64 || type === ComplexF64) && !_has_float64(like) || return type
    return type === Float64 ? Float32 : ComplexF32
end

"The type that a user has asked for by name."
function _required(@nospecialize(type::Type), like::Tensor)
    _available(type, like) === type && return type
    throw(ArgumentError(
        "$(device(like)) has no Float64. Use Float32, or move the tensor to the CPU.",
    ))
end

"Whether to look at values for what Julia would refuse. Training and inference do not wait for that."
function _is_checked(tensor::Tensor)
    _is_on_host(tensor) && return true
    return _has_values(tensor) && !_is_without_gradients() && !_is_tracked(tensor)
end

"Say, once for each `f`, that Julia computes it on a copy of a GPU's tensor."
function _note_copy(@nospecialize(f), @nospecialize(operands))
    for operand in operands
        _is_on_gpu(operand) && ndims(operand) > 0 || continue
        return _warn_once(
            "Julia computes $(_title(f)) on a copy of a tensor from $(device(operand)), which is " *
                "slow. An aten_* function may do it on the device. This is said once.",
        )
    end
end

_copy_for(@nospecialize(f), tensor::Tensor) = (_note_copy(f, (tensor,)); Array(tensor))
