# A dotted call of the user's own function, on tensors that are tracked or on a GPU. Where it can be,
# the function is called once, with stand-ins for all elements. Otherwise it is called for each.

"It computes like one number, and stands for each element of a tensor, or for a constant."
struct _Traced <: Real
    value::Union{Tensor, Number}
    floats::Int # How many calls of `float` in a row have given it.
    _Traced(value::Tensor, floats::Int = 0) = new(value, floats)
    _Traced(value::Real, floats::Int = 0) = new(value, floats)
end

_Traced(traced::_Traced) = traced
Base.promote_rule(::Type{_Traced}, ::Type{<:Real}) = _Traced

function _traced(@nospecialize(f), @nospecialize(operands...))
    foreach(operand -> operand isa Tensor && _require_number(operand, f), operands)
    values = Any[operand isa _Traced ? operand.value : operand for operand in operands]
    return _Traced(any(value -> value isa Tensor, values) ? _elementwise(f, values) : f(values...))
end

# A comparison gives a _Traced too, so that a branch on it throws.
for (f, rules) in _RULES
    (f === identity || f === float || f isa Core.Builtin) && continue
    # Base has these in terms of others, and a method would have much of it compiled again.
    (f === (!=) || f === (>) || f === (>=)) && continue
    rules[1] === nothing || @eval (::typeof($f))(x::_Traced) = _traced($f, x)
    rules[2] === nothing && continue
    for (left, right) in ((_Traced, _Traced), (_Traced, Tensor), (Tensor, _Traced))
        @eval (::typeof($f))(x::$left, y::$right) = _traced($f, x, y)
    end
end

# A function may call itself on `float(x)` until that is one of Julia's types.
Base.float(x::_Traced) = x.floats < 8 ?
    _Traced(float(x.value), x.floats + 1) :
    throw(MethodError(float, (x,)))
Base.:^(x::_Traced, exponent::Integer) = _traced(^, x, exponent)
Base.clamp(x::_Traced, low, high) = _traced(clamp, x, low, high)
Base.muladd(x::_Traced, y::_Traced, z::_Traced) = _traced(muladd, x, y, z)
ifelse isa Core.Builtin || @eval Base.ifelse(test::_Traced, x, y) = _traced(ifelse, test, x, y)

"Whether a function holds nothing that a call could change."
function _is_stateless(@nospecialize(f))
    (f isa Union{Tensor, Type} || isbits(f)) && return true
    return !ismutable(f) && all(i -> _is_stateless(getfield(f, i)), 1:nfields(f))
end

"Whether a step of this tree captures a tracked tensor."
function _captures_tracked(@nospecialize(node))
    node isa Broadcasted || return false
    return any(i -> _is_tracked(getfield(node.f, i)), 1:(node.f isa Type ? 0 : nfields(node.f))) ||
        any(i -> _captures_tracked(getfield(node.args, i)), 1:nfields(node.args))
end

function _end_of(@nospecialize(operand), pick::Function)
    operand isa Tensor || return operand[]
    return _has_values(operand) ? aten_detach(operand)[pick(1:length(operand))] : _sample(operand)
end

"The result in Julia's type, if Julia's own call gives its ends too, whatever `f` asks of types."
function _confirmed(@nospecialize(f), operands::Vector{Any}, result::Tensor)
    for pick in (first, last)
        wanted = _plain(no_grad(() -> f((_end_of(operand, pick) for operand in operands)...)))
        tolerance = sqrt(Float64(eps(real(float(eltype(result))))))
        is_close = isapprox(
            _end_of(result, pick),
            wanted;
            rtol = tolerance,
            atol = tolerance,
            nans = true,
        )
        is_close || !_has_values(result) || return nothing
        wanted isa Integer || (result = _cast(result, promote_type(eltype(result), typeof(wanted))))
    end
    return result
end

"The same with made-up elements, as reading a GPU's own would wait for it."
function _confirmed_on_samples(@nospecialize(f), operands::Vector{Any}, result::Tensor)
    any(_is_on_gpu, operands) || return nothing
    sample(type) = Tensor(type[1, type <: Integer ? 1 : 0.375])
    sampled = _all_at_once(
        f,
        Any[each isa Tensor ? sample(eltype(each)) : each for each in operands]
    )
    return sampled === nothing ? nothing : _cast(result, eltype(sampled))
end

"The result of one call for all elements, or nothing if that cannot stand for a call for each."
function _all_at_once(@nospecialize(f), operands::Vector{Any})
    _is_stateless(f) && !any(operand -> operand isa AbstractArray, operands) || return nothing
    generator = Random.default_rng()
    before = copy(generator)
    try
        traced = f((each isa Tensor ? _Traced(each) : each[] for each in operands)...)
        is_whole = traced isa _Traced && traced.value isa Tensor && generator == before
        result = is_whole ? _confirmed_on_samples(f, operands, traced.value) : nothing
        is_whole && result === nothing && (result = _confirmed(f, operands, traced.value))
        result === nothing || return result
    catch failure
        failure isa InterruptException && rethrow()
    end
    copy!(generator, before)
    return nothing
end

function _own_function(@nospecialize(f), operands::Vector{Any}, sizes::Vector{Int}, like::Tensor)
    # On tensors of the whole size, so that the ends of all operands belong together.
    whole = Any[each isa Tensor ? aten_expand(each, sizes) : each for each in operands]
    result = 0 in sizes ? nothing : _all_at_once(f, whole)
    result === nothing || return result
    node = Broadcasted(f, (operands...,))
    return _keeping_gradient(() -> _each_in_julia(node, sizes, like), f)
end
