"`pullback`, and gradients without the flags of the C functions."
module Gradients

using ..Calls
using ..Calls: _fresh, _gathered, _is_scattered, _is_usable, _recording, _source_of, _with_source!
using ..Arrays: _as_tensor, _like_row, _plain

export backward!, grad, pullback, requires_grad!

include("gradients.jl")

end
