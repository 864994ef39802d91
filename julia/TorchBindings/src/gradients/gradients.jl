# Gradients, without the flags of the C functions.

"""
    requires_grad!(tensor, wanted=true)

Have gradients recorded for a tensor from now on, and return it.
"""
function requires_grad!(tensor::Tensor, wanted::Bool = true)
    if !_is_scattered(tensor)
        aten_requires_grad_(tensor, wanted)
    elseif wanted != (at_requires_grad(tensor) != 0)
        _with_source!(tensor, aten_requires_grad_(aten_detach(_source_of(tensor)), wanted))
    end
    return tensor
end

"""
    backward!(loss; keep_graph=false)

Add the gradient of a tensor with one element to the `grad` of each tensor that requires one.
With `keep_graph`, it can be done again for the same graph.
"""
backward!(loss::Tensor; keep_graph::Bool = false) = at_backward(loss, keep_graph, false)

"""
    grad(tensor)

The gradient that `backward!` has added up for a tensor, or `nothing` if there is none.
"""
function grad(tensor::Tensor)
    gradient = atg_grad(tensor)
    return _is_usable(gradient) ? gradient : nothing
end

function _variable(@nospecialize(input), earlier::Vector{Any})
    input isa Union{Tensor, Number, AbstractArray{<:Number}} || return input
    tensor = input isa Tensor ? input : Tensor(input)
    real(eltype(tensor)) <: AbstractFloat || return input isa Number ? input : tensor
    # A model's parameter stays itself, so that `f` may reach it through the model.
    is_parameter = at_requires_grad(tensor) != 0 && !_is_scattered(tensor) && aten_is_leaf(tensor)
    is_parameter && !any(each -> each === tensor, earlier) && return tensor
    return _like_row(requires_grad!(_detached(tensor)), tensor)
end

_detached(tensor::Tensor) = _like_row(_gathered(aten_detach(tensor)), tensor)

_is_variable(@nospecialize(value)) = value isa Tensor && at_requires_grad(value) != 0

"The number whose gradient is that of `output`, weighted by `seed`."
function _weighted(output::Tensor, @nospecialize(seed))
    size(seed) == size(output) ||
        throw(DimensionMismatch(
            "the result has the size $(size(output)), and its gradient $(size(seed))",
        ))
    weights = aten_detach(_as_tensor(seed, eltype(output), output))
    return sum(real(aten_mul_Tensor(output, aten_conj(weights))))
end

function _gradients(
    variables::Vector{Any},
    @nospecialize(outputs::Tuple),
    @nospecialize(seeds::Tuple),
)
    length(seeds) == length(outputs) ||
        throw(ArgumentError("there are $(length(outputs)) results, and $(length(seeds)) gradients"))
    roots = Tensor[
        _weighted(output, seed)
        for (output, seed) in zip(outputs, seeds)
        if _is_variable(output) && seed !== nothing
    ]
    wanted = filter(_is_variable, variables)
    found = isempty(roots) ?
        Tensor[at_new_tensor() for _ in wanted] :
        at_run_backward(roots, wanted, true, false)
    return map(variables) do variable
        _is_variable(variable) || return nothing
        gradient = popfirst!(found)
        _is_usable(gradient) ? _fresh(gradient) : zero(variable)
    end
end

"""
    result, back = pullback(f, inputs...)

Call `f` with tensors, and return its result and a function from the result's gradient to a tuple
of the inputs' gradients. `f` may return a tensor or a tuple of them.

An input may be a tensor, an array or a number, and its gradient is of the same kind. One that can
have none, such as an integer, gets `nothing`. If no input is a tensor, the result is none either.
"""
function pullback(f, inputs...)
    variables = Any[]
    foreach(input -> push!(variables, _variable(input, variables)), inputs)
    result = _recording(() -> f(variables...), true)
    result isa Union{Tensor, Tuple} ||
        throw(ArgumentError(
            "pullback needs tensors as the result, as a $(typeof(result)) has no gradient",
        ))
    function back(seed)
        gradients = _recording(true) do
            result isa Tuple ?
                _gradients(variables, result, Tuple(seed)) :
                _gradients(variables, (result,), (seed,))
        end
        return ntuple(i -> _in_kind_of(inputs[i], gradients[i]), length(inputs))
    end
    shown = output -> output isa Tensor ?
        (any(input -> input isa Tensor, inputs) ? _detached(output) : _plain(output)) :
        output
    return (result isa Tuple ? map(shown, result) : shown(result)), back
end

function _in_kind_of(@nospecialize(input), @nospecialize(gradient))
    (input isa Tensor || gradient === nothing) && return gradient
    return input isa Number ? gradient[] : Array(gradient)
end
