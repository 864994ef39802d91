# Dotted comparisons. They are exact, as Julia's are, and need no wider type for that.

# libtorch's operator, and the comparison that holds with the operands exchanged.
const _COMPARISONS = IdDict{Any, Any}(
    (==) => (aten_eq_Tensor, ==),
    (!=) => (aten_ne_Tensor, !=),
    (<) => (aten_lt_Tensor, >),
    (<=) => (aten_le_Tensor, >=),
    (>) => (aten_gt_Tensor, <),
    (>=) => (aten_ge_Tensor, <=),
)

_compared(@nospecialize(f), a::Tensor, b::Tensor) = first(_COMPARISONS[f])(a, b)::Tensor

"An operand in a type that libtorch compares, or nothing."
function _comparable(@nospecialize(operand), like::Tensor)
    operand !== like && _is_at_hand(operand) && (operand = operand[])
    if operand isa Number
        is_plain = real(operand) isa Union{_BitInteger, Base.IEEEFloat, AbstractIrrational}
        return operand isa NarrowFloat ? Float32(operand) : is_plain ? operand : nothing
    end
    type = eltype(operand)
    type <: Number && type !== UInt64 || return nothing
    type <: _Computable || (type = type <: Integer ? Int64 : promote_type(type, Float32))
    return _as_tensor(operand, type, like)
end

function _comparison(step::_Step, _)
    f = step.f
    a, b = _comparable(step.operands[1], step.like), _comparable(step.operands[2], step.like)
    (a === nothing || b === nothing) && return nothing
    if a isa Number || b isa Tensor && eltype(b) <: Integer && !(eltype(a) <: Integer)
        f, a, b = last(_COMPARISONS[f]), b, a
    end
    return b isa Number ? _against_number(f, a, b) : _against_tensor(f, a, b)
end

"A value of the type such that no other lies between it and the number."
function _neighbour(@nospecialize(type::Type), @nospecialize(number::Number))
    type <: Integer || return type(type <: Real ? real(number) : number)
    value = real(number) isa Integer ? real(number) : Float64(real(number))
    value >= typemax(type) && return typemax(type)
    return value > typemin(type) ? type(floor(Int64, value)) : typemin(type)
end

function _against_number(@nospecialize(f), tensor::Tensor, @nospecialize(number::Number))
    near = _neighbour(eltype(tensor), number)
    bound = _constant(near, eltype(tensor), tensor)
    near isa NarrowFloat && (near = Float32(near))
    near == number && return _compared(f, tensor, bound)
    if f === (==) || f === (!=) || isnan(number)
        return aten_full_like(tensor, f === (!=); dtype = Bool)
    end
    is_less = f === (<) || f === (<=)
    return _compared(near < number ? (is_less ? (<=) : (>)) : (is_less ? (<) : (>=)), tensor, bound)
end

"If only one has integers, it is `a`."
function _against_tensor(@nospecialize(f), a::Tensor, b::Tensor)
    type = eltype(b)
    if eltype(a) !== type
        type = type <: Integer ? Int64 : promote_type(eltype(a), type, Float32)
    end
    x, y = _cast(a, type), _cast(b, type)
    is_rounded = eltype(a) <: Integer &&
        !(type <: Integer) &&
        sizeof(eltype(a)) >= sizeof(real(type))
    is_rounded || return _compared(f, x, y)
    type <: Real || return nothing
    # Where an integer rounds to the other number, what the rounding took off decides.
    whole = aten_to_dtype(aten_clamp_max(x, prevfloat(type(2.0^63))), Int64)
    rest = aten_sub_Tensor(_cast(a, Int64), whole)
    rest = aten_masked_fill_Scalar(rest, aten_ge_Scalar(x, 2.0^63), -1)
    by_rest = _compared(f, rest, _constant(0, Int64, rest))
    return aten_where_self(aten_eq_Tensor(x, y), by_rest, _compared(f, x, y))
end
