"`pullback`, and gradients without the flags of the C functions."
module Gradients

using ..Calls
using ..Calls: _fresh, _gathered, _is_scattered, _is_usable, _source_of, _with_source!
using ..Calls: _is_tracked, _is_without_gradients, _narrowed, _recording
using ..Arrays: _as_tensor, _like_row, _plain, _united

export backward!, grad, gradient, hessian, jacobian, pullback, requires_grad!

include("gradients.jl")
include("containers.jl")
include("pullback.jl")

end
