# Derivatives of functions. They nest, since a result stays tracked wherever something outside
# may want its gradient.

"What the gradient for an input is taken by, or nothing if that can have none."
function _variable(@nospecialize(input))
    _is_inexact(input) || return nothing
    # One of its own, as `f` may also capture the input, or get it twice.
    _is_tracked(input) && return copy(input)
    return requires_grad!(input isa Tensor ? _detached(input) : Tensor(input)::Tensor)
end

_detached(tensor::Tensor) = _like_row(_gathered(aten_detach(tensor)), tensor)
_has_graph(@nospecialize(value)) = value isa Tensor && at_requires_grad(value) != 0

function _tensors_where(@nospecialize(holds), values::Vector{Any})
    found = Tensor[]
    for value in values
        value isa Tensor && holds(value)::Bool && push!(found, value)
    end
    return found
end

function _seed_for(output::Tensor, @nospecialize(seed))
    size(seed) == size(output) ||
        throw(DimensionMismatch(
            "the result has the size $(size(output)), and its gradient $(size(seed))",
        ))
    return _gathered(_as_tensor(eltype(output) <: Real ? real(seed) : seed, eltype(output), output))
end

"One call of a function. It is `nested` if tracked tensors from outside have a part in its outputs."
struct _Recording
    inputs::Vector{Any}
    variables::Vector{Any} # A tensor or nothing for each input.
    outputs::Vector{Any}
    is_nested::Bool
end

function _gradients(call::_Recording, seeds::Vector{Any}, is_nested::Bool)
    roots, weights = Tensor[], Tensor[]
    for i in eachindex(seeds)
        output, seed = call.outputs[i], seeds[i]
        seed === nothing && continue
        output isa Union{Tensor, Number, AbstractArray} || _refuse_result(output)
        _has_graph(output) || continue
        push!(roots, output::Tensor)
        push!(weights, _seed_for(output, seed))
    end
    by(wanted) = isempty(roots) ?
        Tensor[at_new_tensor() for _ in wanted] :
        _explaining(() -> torchart_gradients(roots, weights, wanted, is_nested))
    found = by(_tensors_where(_ -> true, call.variables))
    gradients = Vector{Any}(nothing, length(call.inputs))
    for i in eachindex(gradients)
        input, variable = call.inputs[i], call.variables[i]
        variable === nothing && continue
        gradient = popfirst!(found)
        if _is_usable(gradient)
            gradients[i] = _fresh(is_nested ? gradient : aten_detach(gradient))
        else
            _is_parameter(input) && _is_usable(by(Tensor[input])[1]) && _refuse_captured()
            gradients[i] = Base.invokelatest(zero, variable)
        end
    end
    return gradients
end

function _is_parameter(@nospecialize(input))
    return _has_graph(input) && !_is_scattered(input) && aten_is_leaf(input)
end

_refuse_result(@nospecialize(result)) = throw(ArgumentError(
    "pullback needs tensors as the result, as a $(typeof(result)) has no gradient",
))

_refuse_captured() = throw(ArgumentError(
    "the function does not use its argument, but reaches the same tensor another way, as through a model. Use the argument, or call backward! and grad.",
))

"A result, which is plain or at least untracked unless it is nested."
function _outside(@nospecialize(value), is_nested::Bool, is_plain::Bool)
    value isa Tensor && !is_nested || return value
    return is_plain ? Base.invokelatest(_plain, value) : _detached(value)
end

"""
    result, back = pullback(f, inputs...)

Call `f` with tensors, and return its result and a function from the result's gradient to a tuple
of the inputs' gradients. `f` may return a tensor, or a tuple, a list or a dictionary of them.

An input may be a tensor, an array, a number or a container of those, and its gradient is of the same
kind. A model gets the gradients of its parameters by name. What can have none, such as an integer,
gets `nothing`. If no input holds a tensor, the result holds none either.

But if an input or anything that `f` captures is tracked, the result and the gradients are tracked
tensors, so that they can be differentiated again.
"""
function pullback(@nospecialize(f), @nospecialize(given...))
    inputs, outputs = Any[], Any[]
    trees = Any[_take_apart!(inputs, each) for each in given]
    variables = Any[_variable(input) for input in inputs]
    # In a box, so that this is compiled once and not for each function.
    boxed = Ref{Any}(f)
    result = _recording(true) do
        # Copies, so that `f` may write to them.
        copies = copy(inputs)
        for (i, variable) in enumerate(variables)
            variable === nothing && continue
            copies[i] = copy(variable::Tensor)
            _is_tracked(copies[i]::Tensor) ||
                throw(ArgumentError(
                    "gradients are switched off for this thread. Call at_grad_set_enabled(true).",
                ))
        end
        returned = boxed[](Any[_as_argument(_rebuilt(tree, copies)) for tree in trees]...)
        tree = _take_apart!(outputs, returned)
        any(output -> output isa Tensor, outputs) || _refuse_result(returned)
        map!(output -> output isa Tensor ? _gathered(output) : output, outputs, outputs)
        tree
    end
    own, roots = _tensors_where(aten_is_leaf, variables), _tensors_where(_is_tracked, outputs)
    call = _Recording(inputs, variables, outputs, torchart_reaches_others(roots, own) != 0)
    is_plain = !any(input -> input isa Tensor, inputs)
    shown = Any[_outside(output, call.is_nested, is_plain) for output in outputs]
    return _rebuilt(result, shown), seed -> _back(call, trees, result, seed)
end

_as_argument(@nospecialize(value)) = value isa AbstractArray{<:Integer} ?
    Base.invokelatest(Tensor, value) :
    value

function _back(call::_Recording, trees::Vector{Any}, @nospecialize(result), @nospecialize(seed))
    seeds = _spread!(Vector{Any}(nothing, length(call.outputs)), result, seed)
    is_nested = (call.is_nested && !_is_without_gradients()) || any(_is_tracked, seeds)
    gradients = _recording(() -> _gradients(call, seeds, is_nested), true)
    leaves = Any[_in_kind_of(call.inputs[i], gradients[i], is_nested) for i in eachindex(gradients)]
    return (Any[_rebuilt(tree, leaves, false) for tree in trees]...,)
end

function _in_kind_of(@nospecialize(input), @nospecialize(gradient), is_nested::Bool)
    (is_nested || input isa Tensor || gradient === nothing) && return gradient
    return input isa Number ? gradient[] : Array(gradient)
end

_is_real(@nospecialize(value)) = _is_inexact(value) && eltype(value) <: Real

"""
    gradient(f, inputs...)

A tuple of the gradients of a function that has one real value. See `pullback`.
"""
function gradient(f, inputs...)
    value, back = pullback(f, inputs...)
    _is_real(value) && length(value) == 1 ||
        throw(ArgumentError("gradient needs one real value. For more, use jacobian or pullback."))
    return back(ones(size(value)))
end

"""
    jacobian(f, x)

The matrix with a row for each element of `f(x)` and a column for each of `x`, in the order of `vec`.
"""
function jacobian(f, x)
    value, back = pullback(f, x)
    _is_real(value) && _is_real(_united(x)) && !isempty(value) ||
        throw(ArgumentError(
            "jacobian needs real floating-point numbers, and one result that has some",
        ))
    columns = map(1:length(value)) do i
        column = only(back(setindex!(zeros(size(value)), 1, i)))
        column isa Number ? [column] : column[:]
    end
    return permutedims(reshape(reduce(vcat, columns), :, length(value)))
end

"""
    hessian(f, x)

The matrix of the second derivatives of a function that has one real value, in the order of `vec`.
"""
hessian(f, x) = jacobian(y -> only(gradient(f, y)), x)
