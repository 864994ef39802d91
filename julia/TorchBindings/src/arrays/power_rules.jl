# Remainders and powers, which a rounded operand can change entirely. The CPU computes them with
# more digits. A GPU may lack those, and would need a larger copy for them.

function _is_exactly(@nospecialize(type::Type), @nospecialize(number::Number))
    type <: Complex &&
        return _is_exactly(real(type), real(number)) && _is_exactly(real(type), imag(number))
    number isa Union{_BitInteger, Base.IEEEFloat, NarrowFloat} || return false
    return isnan(number) || type(number) == number
end

"Whether an operand is a number that the working type would round, where Julia's own would not."
function _is_rounded(step::_Step, i::Int, @nospecialize(type::Type))
    operand = step.operands[i]
    return type !== step.wide && _is_at_hand(operand) && !_is_exactly(type, operand[])
end

# Julia throws on a division by zero, and libtorch may crash on the least integer divided by -1.
function _division(step::_Step, @nospecialize(operator))
    step.wide <: _Computable || return nothing
    if step.wide <: AbstractFloat
        result = step.f === mod || step.f === rem ? _remainder(step, operator) : nothing
        return result === nothing ? nothing : _checked(result, step)
    end
    all(operand -> _type_of(operand) <: Signed, step.operands) || return nothing
    divisor = step.operands[2]
    (divisor isa Number ? divisor <= 0 : _any(aten_le_Scalar(divisor, 0))) && return nothing
    return operator(_operands(step, step.wide)...)::Tensor
end

function _remainder(step::_Step, @nospecialize(operator))
    type = _is_on_host(step.like) ? step.wide : _working_type(step)
    type !== nothing && _is_rounded(step, 1, type) && (type = _widest_type(step))
    type === nothing && return nothing
    is_rounded = _is_rounded(step, 2, type) && !_is_tracked(step.operands[2])
    is_rounded || return operator(_operands(step, type)...)::Tensor
    x, divisor = _operand(step, 1, type), Float64(step.operands[2][])
    step.f === mod && return sign(divisor) * _modulo(sign(divisor) * x, abs(divisor))
    return aten_copysign_Tensor(_modulo(aten_abs(x), abs(divisor)), aten_detach(x))
end

_multiples(x::Tensor, unit::Real) = aten_round(aten_div_Scalar(aten_detach(x), unit))

"Take off the rounded divisor, and then as many times what the rounding has lost."
function _modulo(x::Tensor, divisor::Float64)
    near = eltype(x)(divisor)
    rough = aten_fmod_Scalar(x, near)
    # Around zero, and with the loss in two parts, no digit is lost where the result jumps.
    rough = aten_sub_Tensor(rough, _multiples(rough, near); alpha = near)
    count, lost = _multiples(aten_sub_Tensor(x, rough), near), divisor - near
    leading = round(lost; sigdigits = 12, base = 2)
    fine = aten_sub_Tensor(rough, count; alpha = leading)
    return aten_remainder_Scalar(aten_sub_Tensor(fine, count; alpha = lost - leading), near)
end

function _power(step::_Step, @nospecialize(operator))
    exponent = step.operands[2]
    if step.type <: Integer
        step.type <: _Computable && step.type !== Bool && _type_of(exponent) <: _Computable ||
            return nothing
        a, b = _operands(step, Int64)
        is_negative = exponent isa Number ? exponent < 0 : _any(aten_lt_Scalar(b, 0))
        return is_negative ? nothing : operator(a, b)::Tensor
    end
    is_usual = step.wide <: Real && !(step.operands[1] isa AbstractIrrational)
    step.wide <: _Computable && (is_usual || _needs_kernel(step)) || return nothing
    # A large exponent would lose its last digit, and with it the sign of the result.
    is_small = exponent isa Union{Int, Float32, Float64} && abs(exponent) < 2048
    if is_small && (isinteger(exponent) || _is_exactly(step.type, exponent))
        result = aten_pow_Tensor_Scalar(_operand(step, 1, step.type), exponent)
        return exponent isa Int && step.type <: Real ? result : _checked(result, step)
    end
    result = _is_on_host(step.like) ?
        _raised(step, _operands(step, promote_type(step.wide, Float64))...) :
        Base.invokelatest(_narrow_power, step)
    return result === nothing ? nothing : _checked(result, step)
end

"A power of zero does not change with its exponent, but libtorch's second derivative there is NaN."
function _raised(step::_Step, base::Tensor, exponent::Tensor)
    given = step.operands[1]
    is_safe = !_is_tracked(exponent) || (given isa Number && !iszero(given))
    is_safe && return aten_pow_Tensor_Tensor(base, exponent)
    is_zero = aten_eq_Scalar(base, 0)
    of_zero = aten_pow_Tensor_Tensor(base, aten_detach(exponent))
    of_others = aten_pow_Tensor_Tensor(aten_masked_fill_Scalar(base, is_zero, 1), exponent)
    return aten_where_self(is_zero, of_zero, of_others)
end

function _narrow_power(step::_Step)
    (base, exponent), type = step.operands, _working_type(step)
    type === nothing && return nothing
    type = promote_type(type, Float32)
    if _is_rounded(step, 1, type) && base isa Real && base > 0
        return aten_exp(aten_mul_Scalar(_operand(step, 2, type), log(Float64(base))))
    end
    becomes_whole = _is_rounded(step, 2, type) && isinteger(type(exponent[]))
    (_is_rounded(step, 1, type) || becomes_whole) && (type = _widest_type(step))
    type === nothing && return nothing
    x, power = _operands(step, type)
    result = _raised(step, x, power)
    type <: Real && _type_of(exponent) <: Union{Int32, Int64} || return result
    # An odd exponent may have been rounded to an even one.
    is_flipped = (_operand(step, 2, Int64) .& 1 .!= abs.(rem.(power, 2))) .& signbit.(x)
    return aten_where_self(is_flipped, aten_neg(result), result)
end
