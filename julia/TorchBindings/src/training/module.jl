"PyTorch's optimizers."
module Training

using Serialization

using ..Calls
using ..Calls: _facts, _free, _is_scattered, _items_of, _object_of
using ..Gradients: grad
using ..Models: AotModel, _Module, _by_name, _place_of, _some_of, parameters
import ..Models: _named_tensors, load_state_dict!, state_dict

export AbstractOptimizer, Adam, AdamW, SGD, clip_grad_norm!, step!, zero_grad!

# This code meets values of every type, and would be compiled again for each.
@nospecialize

include("optimizers.jl")
include("update_rules.jl")
include("clipping.jl")

end
