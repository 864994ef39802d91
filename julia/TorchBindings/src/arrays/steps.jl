# One step of a broadcast. Julia says what type it has, and libtorch computes it wherever that
# gives Julia's values. An operand is a tensor, a number, or something in a Ref.

_type_of(@nospecialize(operand)) = operand isa Tensor ? eltype(operand) : typeof(operand)
_sample(@nospecialize(operand)) = operand isa Tensor ? one(eltype(operand)) : operand[]

"A number does not widen a floating-point tensor that has dimensions, nor does a tensor that has none."
function _unwidened(@nospecialize(type::Type), @nospecialize(operands))
    real(type) <: AbstractFloat || return type
    precision, has_number = Union{}, false
    for operand in operands
        if !(operand isa Union{Tensor, AbstractArray} && ndims(operand) > 0)
            has_number = true
        elseif real(eltype(operand)) <: AbstractFloat
            precision = promote_type(precision, real(eltype(operand)))
        end
    end
    has_number && precision !== Union{} && sizeof(precision) <= sizeof(real(type)) || return type
    return type <: Complex ? Complex{precision} : precision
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

"Whether an operand is one number that can be read without waiting for a GPU."
function _is_at_hand(@nospecialize(operand))
    operand isa Tensor || return operand isa Number
    return ndims(operand) == 0 && _facts(operand).is_readable != 0
end

_widest_type(step::_Step) = _available(step.wide, step.like) === step.wide ? step.wide : nothing

"The type to compute in, if the device has it. Rounding a number to it must not change much."
function _working_type(step::_Step)
    step.type === step.wide && return step.type
    for operand in step.operands
        _is_at_hand(operand) || continue
        size = abs(operand[])
        is_held = iszero(size) || !isfinite(size) || floatmin(Float32) < size < floatmax(Float32)
        is_held || return _widest_type(step)
    end
    return promote_type(step.type, Float32)
end

_checked(result::Tensor, step::_Step) = _checked(result, _dotted(step.f), step.operands...)
_dotted(@nospecialize(f)) = (operands...) -> f.(operands...)

# Each rule takes a step and libtorch's operator, and gives nothing where Julia has to compute.

function _promoted(step::_Step, @nospecialize(operator))
    type = _working_type(step)
    type !== nothing && type <: _Computable || return nothing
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
    return step.type <: _Computable ? Base.invokelatest(_masked, step, mask) : nothing
end

"In Julia, false times NaN is zero."
function _masked(step::_Step, mask::Int)
    other = _operand(step, 3 - mask, step.type)
    zero = _constant(false, step.type, step.like)
    step.type <: Real && (zero = aten_copysign_Tensor(zero, aten_detach(other)))
    return aten_where_self(_operand(step, mask, Bool), other, zero)
end

"It has a domain, outside which Julia throws. libtorch's complex branch cuts are not all Julia's."
function _analytic(step::_Step, @nospecialize(operator))
    all(each -> _type_of(each) <: Real, step.operands) || _needs_kernel(step) || return nothing
    # Its derivative would be NaN.
    any(each -> each isa Number && isinf(each), step.operands) && return nothing
    # Julia first converts two integers to one type, which may not hold both.
    step.f === hypot &&
        !all(each -> _type_of(each) <: Union{Signed, AbstractFloat}, step.operands) &&
        return nothing
    result = _promoted(step, operator)
    is_settled = result === nothing || step.type <: Complex || step.f in _NEVER_THROWING
    return is_settled ? result : _checked(result, step)
end

const _NEVER_THROWING = (asinh, atan, cosh, exp, exp2, expm1, hypot, sinh, tanh)

_needs_kernel(step::_Step) = any(_is_tracked, step.operands) || !_has_values(step.like)

"libtorch has it only in terms of others, which round otherwise. So on the CPU, Julia computes."
function _composed(step::_Step, @nospecialize(operator))
    takes_kernel = _needs_kernel(step) || !_is_on_host(step.like)
    return takes_kernel && !(step.type <: Integer) ? _analytic(step, operator) : nothing
end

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
