"JSON, pickles and safetensors, and the files of weights that are made of them."
module Files

using ..Calls
using ..Calls: _ELEMENT_TYPES, _JULIAS_TYPES, _MEGABYTE, _OWN_TYPES, _dtype, _element_count
using ..Calls: _dict, _entries, _facts, _free, _has_values, _identity_of, _narrowed, _sizes

export PythonObject, load_weights, save_weights

# This code meets values of every type, and would be compiled again for each.
@nospecialize

include("bytes.jl")
include("json.jl")
include("type_names.jl")
include("pickle_reading.jl")
include("pickled_values.jl")
include("pickled_tensors.jl")
include("pickle_writing.jl")
include("checkpoints.jl")
include("safetensors.jl")
include("weights.jl")

end
