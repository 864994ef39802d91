# Gradients, without the flags of the C functions.

"""
    requires_grad!(tensor, wanted=true)

Have gradients recorded for a tensor from now on, and return it.
"""
function requires_grad!(tensor::Tensor, wanted::Bool = true)
    if !_is_scattered(tensor)
        aten_requires_grad_(tensor, wanted)
    elseif wanted != (at_requires_grad(tensor) != 0)
        Base.invokelatest(
            _with_source!,
            tensor,
            aten_requires_grad_(aten_detach(_source_of(tensor)), wanted),
        )
    end
    return tensor
end

"Run a backward pass, and say what to write if it needs values that are gone."
function _explaining(run)
    try
        return run()
    catch failure
        failure isa TorchError && occursin("modified by an inplace operation", failure.message) ||
            rethrow()
        Base.invokelatest(_refuse_overwritten, failure)::Union{}
    end
end

function _refuse_overwritten(failure::TorchError)
    advice = "A tensor was written to while a gradient still needed its values. Before that write, make it a copy, as in `y = copy(y)`."
    throw(TorchError("$advice\n$(first(split(failure.message, " Hint:")))"))
end

"""
    backward!(loss; keep_graph=false)

Add the gradient of a tensor with one element to the `grad` of each tensor that requires one.
With `keep_graph`, it can be done again for the same graph.
"""
backward!(loss::Tensor; keep_graph::Bool = false) = _explaining(
    () -> at_backward(loss, keep_graph, false),
)

"""
    grad(tensor)

The gradient that `backward!` has added up for a tensor, or `nothing` if there is none.
"""
function grad(tensor::Tensor)
    gradient = atg_grad(tensor)
    return _is_usable(gradient) ? gradient : nothing
end
