# Where libtorch has no kernel that gives Array's answer, Julia computes on a copy.

"A tensor's values as an array or, if it has no dimensions, as a number."
_plain(tensor::Tensor) = ndims(tensor) == 0 ? tensor[] : Array(tensor)
_plain(array::AbstractArray{<:Any, 0}) = array[]
_plain(@nospecialize(other)) = other

function _as_array(@nospecialize(value))
    value isa Tensor || return value
    return _is_row(value) ? transpose(vec(Array(value))) : Array(value)
end

"Call `f` with arrays in place of tensors, and return its result as a tensor on their device."
function _in_julia(@nospecialize(f), @nospecialize(operands...); name = "this call")
    result = f(map(_as_array, operands)...)
    return _as_result(result, operands, _first_tensor(operands), string(name))
end

function _as_result(@nospecialize(result), @nospecialize(operands), like::Tensor, what::String)
    haskey(_DTYPES, eltype(result)) ||
        throw(ArgumentError(
            "$what cannot be broadcast over a tensor: none holds a $(eltype(result)). Use Array(t).",
        ))
    eltype(result) <: Integer || _refuse_gradient(what, operands)
    return _like_row(_beside(Tensor(result isa Number ? result : Array(result)), like), result)
end

"The tensor on whose device a result belongs. One with no dimensions may be a guest there."
function _first_tensor(@nospecialize(operands))
    found = nothing
    for operand in operands
        operand isa Tensor || continue
        ndims(operand) > 0 && return operand
        (found === nothing || device(found) == "cpu") && (found = operand)
    end
    return found::Tensor
end

"Whether any element is true. The meta device has none that could be."
_any(mask::Tensor) = _has_values(mask) && aten_is_nonzero(aten_any(mask))

"""
Return libtorch's result unless it has a NaN, which Julia's `f` may make a DomainError or a number.
The two also differ in the parts of a complex infinity.
"""
function _checked(result::Tensor, @nospecialize(f), @nospecialize(operands...))
    type = eltype(result)
    (type <: Integer || !_has_values(result)) && return result
    total = aten_sum(aten_detach(result))[]
    (type <: Complex ? isfinite(total) : !isnan(total)) && return result
    julias = no_grad(() -> _in_julia(f, operands...))
    return _is_tracked(result) ? result : _cast(julias, type)
end

_refuse_form(given::String, wanted::String) = throw(ArgumentError(
    "$given is an error, as it is for an Array. Write $wanted.",
))
