# One step of a broadcast. Julia says what type it has, and libtorch computes it wherever that
# gives Julia's values. An operand is a tensor, a number, or something in a Ref.

_type_of(@nospecialize(operand)) = operand isa Tensor ? eltype(operand) : typeof(operand)
_sample(@nospecialize(operand)) = operand isa Tensor ? one(eltype(operand)) : operand[]

"A number does not widen a floating-point tensor that has dimensions, nor does a tensor that has none."
function _unwidened(@nospecialize(type::Type), @nospecialize(operands))
    real(type) <: AbstractFloat || return type
    precision = Union{}
    for operand in operands
        operand isa Union{Tensor, AbstractArray} && ndims(operand) > 0 || continue
        real(eltype(operand)) <: AbstractFloat &&
            (precision = promote_type(precision, real(eltype(operand))))
    end
    return precision === Union{} ? type : type <: Complex ? Complex{precision} : precision
end

"One step: Julia's function, its operands, the type that an Array would get, and the type to give."
struct _Step
    f::Any
    operands::Vector{Any}
    wide::Type
    type::Type
    like::Tensor
end

_operand(step::_Step, i::Int, @nospecialize(type::Type)) = _as_tensor(
    step.operands[i],
    type,
    step.like,
)
_operands(step::_Step, @nospecialize(type::Type)) = Tensor[
    _operand(step, i, type)
    for i in eachindex(step.operands)
]

"The type to compute in. Rounding a number to the tensor's type first must not change much."
function _working_type(step::_Step)
    step.type === step.wide && return step.type
    sizeof(real(step.type)) >= 4 || return step.wide
    for operand in step.operands
        # Reading one from a GPU would wait for that.
        is_at_hand = operand isa Tensor && ndims(operand) == 0 && _facts(operand).is_readable != 0
        operand isa Number || is_at_hand || continue
        iszero(operand[]) ||
            floatmin(Float32) < abs(operand[]) < floatmax(Float32) ||
            return step.wide
    end
    return step.type
end

_checked(result::Tensor, step::_Step) = _checked(result, _dotted(step.f), step.operands...)
_dotted(@nospecialize(f)) = (operands...) -> broadcast(f, operands...)

# Each rule takes a step and libtorch's operator, and gives nothing where Julia has to compute.

function _promoted(step::_Step, @nospecialize(operator))
    type = _working_type(step)
    type <: _Computable || return nothing
    result = operator(_operands(step, type)...)::Tensor
    return type <: Complex ? _checked(result, step) : result
end

"Integers wrap around, also on their way to the common type."
function _ring(step::_Step, @nospecialize(operator))
    if step.type <: Base.BitInteger
        operands = Any[
            each isa Tensor ? _cast(each, step.type) : each % step.type
            for each in step.operands
        ]
        step = _Step(step.f, operands, step.type, step.type, step.like)
    end
    return _promoted(step, operator)
end

function _product(step::_Step, @nospecialize(operator))
    mask = findfirst(operand -> _type_of(operand) === Bool, step.operands)
    (mask === nothing || step.type <: Integer) && return _ring(step, operator)
    step.type <: _Computable || return nothing
    # In Julia, false times NaN is zero.
    other = _operand(step, 3 - mask, step.type)
    zero = _constant(false, step.type, step.like)
    step.type <: Real && (zero = aten_copysign_Tensor(zero, aten_detach(other)))
    return aten_where_self(_operand(step, mask, Bool), other, zero)
end

"It has a domain, outside which Julia throws. libtorch's complex branch cuts are not all Julia's."
function _analytic(step::_Step, @nospecialize(operator))
    step.type <: Real || _needs_kernel(step) || return nothing
    # Its derivative would be NaN.
    any(each -> each isa Number && isinf(each), step.operands) && return nothing
    # Julia first converts two integers to one type, which may not hold both.
    step.f === hypot &&
        !all(each -> _type_of(each) <: Union{Signed, AbstractFloat}, step.operands) &&
        return nothing
    result = _promoted(step, operator)
    return result === nothing || step.type <: Complex ? result : _checked(result, step)
end

_needs_kernel(step::_Step) = any(_is_tracked, step.operands) || !_has_values(step.like)

"libtorch has it only in terms of others, which round otherwise. So Julia computes where it can."
_composed(step::_Step, @nospecialize(operator)) = _needs_kernel(step) && !(step.type <: Integer) ?
    _analytic(step, operator) :
    nothing

"It takes its operand's own type."
function _own(step::_Step, @nospecialize(operator))
    tensor = step.operands[1]::Tensor
    return eltype(tensor) <: _Computable ? operator(tensor)::Tensor : nothing
end

function _rounding(step::_Step, @nospecialize(operator))
    tensor = step.operands[1]::Tensor
    eltype(tensor) <: Integer && return tensor
    return eltype(tensor) <: Real ? _own(step, operator) : nothing
end

function _rounding_to_type(step::_Step, @nospecialize(operator))
    step.operands[1] isa Ref{<:Type} && step.operands[2] isa Tensor || return nothing
    eltype(step.operands[2]) <: Real || return nothing
    return _converted(_elementwise(step.f, step.operands[2:2]), step.type)
end

"The type in which two operands compare exactly, or nothing."
function _comparing_type(@nospecialize(a), @nospecialize(b))
    a isa Tensor || return _comparing_type(b, a)
    own, other = eltype(a), _type_of(b)
    (own <: Number && other <: Number) || return nothing
    (own === other || b isa Number && _is_exactly(own, b)) && return own
    if own <: Integer && other <: Integer
        return _holds_all(Int64, own) && _holds_all(Int64, other) ? Int64 : nothing
    end
    for operand in (a, b)
        if operand isa Number
            _is_exactly(ComplexF64, operand) || return nothing
        elseif eltype(operand) <: Union{Int64, UInt64}
            _any(aten_ge_Scalar(aten_abs(_cast(operand, Float64)), 2.0^53)) && return nothing
        end
    end
    return own <: Complex || other <: Complex ? ComplexF64 : Float64
end

function _is_exactly(@nospecialize(type::Type), @nospecialize(number::Number))
    type <: Complex &&
        return _is_exactly(real(type), real(number)) && _is_exactly(real(type), imag(number))
    number isa Union{_BitInteger, Base.IEEEFloat, NarrowFloat} || return false
    type <: Integer && return number isa Integer && typemin(type) <= number <= typemax(type)
    return isnan(number) || type(number) == number
end

function _comparison(step::_Step, @nospecialize(operator))
    type = _comparing_type(step.operands...)
    return type !== nothing && type <: _Computable ?
        operator(_operands(step, type)...)::Tensor :
        nothing
end

# Julia throws on a division by zero, and libtorch may crash on the least integer divided by -1.
function _division(step::_Step, @nospecialize(operator))
    step.wide <: _Computable || return nothing
    if step.wide <: AbstractFloat
        is_remainder = step.f === mod || step.f === rem
        return is_remainder ?
            _checked(operator(_operands(step, step.wide)...)::Tensor, step) :
            nothing
    end
    all(operand -> _type_of(operand) <: Signed, step.operands) || return nothing
    a, b = _operands(step, step.wide)
    return _any(aten_le_Scalar(b, 0)) ? nothing : operator(a, b)::Tensor
end

function _power(step::_Step, @nospecialize(operator))
    exponent = step.operands[2]
    if step.type <: Integer
        step.type <: _Computable && step.type !== Bool && _type_of(exponent) <: _Computable ||
            return nothing
        a, b = _operands(step, Int64)
        return _any(aten_lt_Scalar(b, 0)) ? nothing : operator(a, b)::Tensor
    end
    is_usual = step.wide <: Real && !(step.operands[1] isa AbstractIrrational)
    step.wide <: _Computable && (is_usual || _needs_kernel(step)) || return nothing
    # A large exponent would lose its last digit, and with it the sign of the result.
    is_small = exponent isa Union{Int, Float32, Float64} && abs(exponent) < 2048
    if is_small && (isinteger(exponent) || _is_exactly(step.type, exponent))
        result = aten_pow_Tensor_Scalar(_operand(step, 1, step.type), exponent)
        return exponent isa Int && step.type <: Real ? result : _checked(result, step)
    end
    return _checked(operator(_operands(step, promote_type(step.wide, Float64))...)::Tensor, step)
end

function _choice(step::_Step, @nospecialize(operator))
    type = promote_type(_type_of(step.operands[2]), _type_of(step.operands[3]))
    type = _unwidened(type, step.operands[2:3])
    type <: _Computable || return nothing
    return operator(
        _operand(step, 1, Bool),
        _operand(step, 2, type),
        _operand(step, 3, type),
    )::Tensor
end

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
    sinpi => x -> aten_sin(aten_mul_Scalar(x, π)),
    cospi => x -> aten_cos(aten_mul_Scalar(x, π)),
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
_add_rules(_comparison, 2, (==) => aten_eq_Tensor, (!=) => aten_ne_Tensor, (<) => aten_lt_Tensor)
_add_rules(_comparison, 2, (<=) => aten_le_Tensor, (>) => aten_gt_Tensor, (>=) => aten_ge_Tensor)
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
    f isa Type && haskey(_DTYPES, f) && count == 1 && return _converted(operands[1], f)
    if count > 2 && any(each -> f === each, (+, *, max, min))
        is_constant = operands[1] isa Number && operands[2] isa Number
        leading = is_constant ? f(operands[1], operands[2]) : _elementwise(f, operands[1:2])
        return _elementwise(f, Any[leading, operands[3:end]...])
    end
    found = haskey(_RULES, f) && count <= 3 ? _RULES[f][count] : nothing
    is_known = found !== nothing &&
        all(each -> each isa Union{Tensor, Number, Ref{<:Type}}, operands)
    is_known || return _in_julia(_dotted(f), operands...; name = f)
    wide = typeof(f(Any[_sample(operand) for operand in operands]...))
    step = _Step(f, operands, wide, _unwidened(wide, operands), _first_tensor(operands))
    rule, operator = found
    result = rule(step, operator)
    # These have no derivative.
    (f === div || f === fld) &&
        map!(each -> each isa Tensor ? aten_detach(each) : each, operands, operands)
    # On an element, `f` would come back here.
    result === nothing && (result = _in_julia(_dotted(f), operands...; name = f, traceable = false))
    return rule === _choice ? result : _cast(result, step.type)
end
