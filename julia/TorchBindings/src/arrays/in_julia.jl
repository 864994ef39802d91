# Where libtorch has no kernel that gives Array's answer, Julia computes on a copy.

"A tensor's values as an array or, if it has no dimensions, as a number."
_plain(tensor::Tensor) = ndims(tensor) == 0 ?
    tensor[] :
    _copy_for("a comparison of whole tensors", tensor)
_plain(array::AbstractArray{<:Any, 0}) = array[]
_plain(@nospecialize(other)) = other

function _as_array(@nospecialize(value), elements_of = _elements)
    value isa Tensor || return value
    return _is_row(value) ? transpose(vec(elements_of(value))) : elements_of(value)
end

"""
Call `f` with arrays in place of tensors, and return its result as a tensor on their device. If a
gradient is due, `f` is called again on the tracked elements, unless that is not `traceable`.
"""
function _in_julia(
    @nospecialize(f),
    @nospecialize(operands...);
    name = "this call",
    traceable = true,
)
    return Base.invokelatest(_computed_in_julia, f, operands, name, traceable)::Tensor
end

function _computed_in_julia(
    @nospecialize(f),
    @nospecialize(operands::Tuple),
    @nospecialize(name),
    traceable::Bool,
)
    like = _first_tensor(operands)
    _note_copy(name, operands)
    result = _as_result(f(map(each -> _as_array(each, Array), operands)...), like, name)
    (eltype(result) <: Integer || isempty(result) || !any(_is_tracked, operands)) && return result
    traceable || _refuse_gradient(_title(name), operands)
    tracked = _keeping_gradient(() -> _as_result(f(map(_as_array, operands)...), like, name), name)
    is_same = size(tracked) == size(result) && isapprox(tracked, result; nans = true)
    is_same || _refuse_gradient(_title(name), operands)
    return _cast(tracked, eltype(result))
end

_title(@nospecialize(f)) = startswith(string(f), r"#|var\"") ? "your function" : string(f)

"Call `compute`, in which `f` meets tracked elements, and say so if it cannot take them."
function _keeping_gradient(@nospecialize(compute), @nospecialize(f))
    try
        return compute()
    catch failure
        failure isa MethodError && any(each -> each isa Tensor, failure.args) || rethrow()
        throw(ArgumentError(
            "$(_title(f)) cannot keep the gradient of a tensor, as `$(failure.f)` takes no tracked " *
                "element, which is a Tensor and no Number. Write it with other functions, or call it inside no_grad.",
        ))
    end
end

function _as_result(@nospecialize(result), like::Tensor, @nospecialize(f))
    result isa Tensor && return result
    _is_of_elements(result) && return _stacked(result)
    haskey(_DTYPES, eltype(result)) ||
        throw(ArgumentError(
            "$(_title(f)) cannot be broadcast over a tensor: none holds a $(eltype(result)). Use Array(t).",
        ))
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
    (type <: Integer || !_is_checked(result)) && return result
    total = aten_sum(aten_detach(result))[]
    (type <: Complex ? isfinite(total) : !isnan(total)) && return result
    return Base.invokelatest(_recomputed, result, f, operands)::Tensor
end

function _recomputed(result::Tensor, @nospecialize(f), @nospecialize(operands::Tuple))
    julias = no_grad(() -> _in_julia(f, operands...; name = "what has given a NaN"))
    _is_tracked(result) || return _cast(julias, eltype(result))
    isequal(isfinite.(julias), isfinite.(result)) &&
        isequal(isnan.(julias), isnan.(result)) &&
        return result
    return _refuse_gradient("at these values, where libtorch has NaN, this call", (result,))
end

_refuse_form(given::String, wanted::String) = throw(ArgumentError(
    "$given is an error, as it is for an Array. Write $wanted.",
))
