# The rule and the operator for each of Julia's functions that libtorch can broadcast.

function _clamped(x::Tensor, low::Tensor, high::Tensor)
    return aten_where_self(
        aten_gt_Tensor(x, high),
        high,
        aten_where_self(aten_lt_Tensor(x, low), low, x),
    )
end

function _sign(x::Tensor)
    eltype(x) <: Complex && return aten_sgn(x)
    eltype(x) <: Integer && return aten_sign(x)
    return aten_where_self(aten_gt_Scalar(aten_abs(x), 0), aten_sign(x), aten_detach(x))
end

"Whole half turns only change the sign, and would take digits from the rest."
function _of_half_turns(@nospecialize(wave), x::Tensor)
    whole = aten_round(aten_real(aten_detach(x)))
    value = wave(aten_mul_Scalar(aten_sub_Tensor(x, whole), π))
    return aten_where_self(aten_eq_Scalar(aten_fmod_Scalar(whole, 2), 0), value, aten_neg(value))
end

_cube_root(x::Tensor) = aten_copysign_Tensor(aten_pow_Tensor_Scalar(aten_abs(x), 1 / 3), x)
_squared(x::Tensor) = aten_mul_Tensor(x, x)
_abs2(x::Tensor) = eltype(x) <: Real ?
    _squared(x) :
    aten_add_Tensor(_squared(aten_real(x)), _squared(aten_imag(x)))
_imag(x::Tensor) = eltype(x) <: Real ? aten_zeros_like(x) : aten_imag(x)
_angle(x::Tensor) = eltype(x) <: Real ? aten_atan2(zero(float(x)), float(x)) : aten_angle(x)
_quotient(mode::String) = (a, b) -> aten_div_Tensor_mode(a, b; rounding_mode = mode)

"The rule and the operator for a function of so many arguments."
const _RULES = IdDict{Any, Vector{Any}}()

function _add_rules(rule::Function, count::Int, @nospecialize(entries...))
    for entry in entries
        f, operator = entry isa Pair ?
            entry :
            (entry, getfield(@__MODULE__, Symbol(:aten_, nameof(entry))))
        get!(() -> Any[nothing, nothing, nothing], _RULES, f)[count] = Any[rule, operator]
    end
end

_add_rules(_analytic, 1, acos, acosh, asin, asinh, atan, atanh, cos, cosh, exp, exp2, expm1)
_add_rules(_analytic, 1, log, log10, log1p, log2, sin, sinh, sqrt, tan, tanh)
_add_rules(_composed, 1, sinc, exp10 => x -> aten_pow_Scalar(10, x), cbrt => _cube_root)
_add_rules(
    _composed,
    1,
    sinpi => x -> _of_half_turns(aten_sin, x),
    cospi => x -> _of_half_turns(aten_cos, x),
)
_add_rules(_composed, 1, deg2rad, rad2deg, cis => x -> aten_exp(aten_mul_Scalar(x, 1.0im)))
_add_rules(
    _composed,
    2,
    copysign => aten_copysign_Tensor,
    log => (b, x) -> aten_div_Tensor(aten_log(x), aten_log(b)),
)
_add_rules(_composed, 2, complex => (a, b) -> aten_complex(aten_real(a), aten_real(b)))
_add_rules(_composed, 3, fma => (a, b, c) -> aten_addcmul(c, a, b))
_add_rules(_promoted, 1, (-) => aten_neg, inv => aten_reciprocal, (~) => aten_bitwise_not)
_add_rules(
    _promoted,
    1,
    (+) => identity,
    float => identity,
    complex => identity,
    identity => identity,
)
_add_rules(_promoted, 1, zero => aten_zeros_like, one => aten_ones_like)
_add_rules(
    _own,
    1,
    isfinite,
    isinf,
    isnan,
    signbit,
    (!) => aten_logical_not,
    iszero => aten_logical_not,
)
_add_rules(_own, 1, abs => x -> eltype(x) === Bool ? x : aten_abs(x), abs2 => _abs2, sign => _sign)
_add_rules(
    _own,
    1,
    real => x -> eltype(x) <: Real ? x : aten_real(x),
    imag => _imag,
    angle => _angle,
)
_add_rules(_own, 1, conj => aten_conj_physical)
_add_rules(_rounding, 1, ceil, floor, round, trunc)
_add_rules(_rounding_to_type, 2, ceil, floor, round, trunc)
_add_rules(_ring, 2, (+) => aten_add_Tensor, (-) => aten_sub_Tensor, xor => aten_bitwise_xor_Tensor)
_add_rules(_ring, 2, (&) => aten_bitwise_and_Tensor, (|) => aten_bitwise_or_Tensor)
_add_rules(_product, 2, (*) => aten_mul_Tensor)
_add_rules(_promoted, 2, (/) => aten_div_Tensor, (\) => (a, b) -> aten_div_Tensor(b, a))
_add_rules(_promoted, 2, max => aten_maximum, min => aten_minimum)
_add_rules(_analytic, 2, atan => aten_atan2, hypot)
_add_rules(_division, 2, mod => aten_remainder_Tensor, rem => aten_fmod_Tensor)
_add_rules(_division, 2, div => _quotient("trunc"), fld => _quotient("floor"))
_add_rules(_power, 2, (^) => aten_pow_Tensor_Tensor)
_add_rules(_comparison, 2, _COMPARISONS...)
_add_rules(_choice, 3, ifelse => aten_where_self)
_add_rules(_promoted, 3, clamp => _clamped, muladd => (a, b, c) -> aten_addcmul(c, a, b))

_has_rules(@nospecialize(f)) = haskey(_RULES, f) || f === Base.literal_pow || f isa Type{<:Number}

function _literal_power(operands::Vector{Any})
    exponent = typeof(operands[3][]).parameters[1]
    type = typeof(Base.literal_pow(^, _sample(operands[2]), operands[3][]))
    return _elementwise(^, Any[_cast(operands[2], type), exponent])
end

"`f` of aligned operands, of which at least one is a tensor. The result may be one of them."
function _elementwise(@nospecialize(f), operands::Vector{Any})::Tensor
    count = length(operands)
    f === Base.literal_pow && return _literal_power(operands)
    if f isa Type && haskey(_DTYPES, f) && count == 1
        return _converted(operands[1], _required(f, operands[1]))
    end
    if count > 2 && f isa Union{typeof(+), typeof(*), typeof(max), typeof(min)}
        is_constant = operands[1] isa Number && operands[2] isa Number
        leading = is_constant ? f(operands[1], operands[2]) : _elementwise(f, operands[1:2])
        return _elementwise(f, Any[leading, operands[3:end]...])
    end
    found = haskey(_RULES, f) && count <= 3 ? _RULES[f][count] : nothing
    is_known = found !== nothing &&
        all(each -> each isa Union{Tensor, Number, Ref{<:Type}}, operands)
    is_known || return _in_julia(_dotted(f), operands...; name = f)
    wide = typeof(f(Any[_sample(operand) for operand in operands]...))
    like = _first_tensor(operands)
    step = _Step(f, operands, wide, _available(_unwidened(wide, operands), like), like)
    rule, operator = found
    result = rule(step, operator)
    # These have no derivative.
    (f === div || f === fld) &&
        map!(each -> each isa Tensor ? aten_detach(each) : each, operands, operands)
    # On an element, `f` would come back here.
    result === nothing && (result = _in_julia(_dotted(f), operands...; name = f, traceable = false))
    return rule === _choice ? result : _cast(result, step.type)
end
