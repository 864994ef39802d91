# The body of the module, which has defined `_library`, the folder `_GENERATED` and `_IS_PACKAGE`.

# Most values here have types that are known only when it runs. Julia would guess among several
# methods at each call, and compile them all. The layers inherit this.
@static VERSION >= v"1.8" && Base.Experimental.@max_methods 1

# A layer imports only those before it, and Files and Gradients do not import each other.
include("calls/module.jl")
include("arrays/module.jl")
include("files/module.jl")
include("gradients/module.jl")
include("models/module.jl")
include("training/module.jl")

using .Calls, .Arrays, .Files, .Gradients, .Models, .Training

export Tensor, Scalar, TorchError, asarray, device, no_grad
export load_model, load_weights, save_model, call_method, parameters, eval!, train!, to!
eval(Expr(
    :export,
    filter(name -> !startswith(String(name), "torchart_host_"), Calls._FUNCTION_NAMES)...,
))

# Not exported, as Flux, Zygote and others have names of their own like these.
const _PUBLIC = [
    :backward!,
    :grad,
    :requires_grad!,
    :pullback,
    :gradient,
    :jacobian,
    :hessian,
    :autocast,
    :with_parameters,
    :clip_grad_norm!,
    :NarrowFloat,
    :PackedBits,
    :save_weights,
    :PythonObject,
    :ExportedModel,
    :buffers,
    :extra_files,
    :state_dict,
    :load_state_dict!,
    :SGD,
    :Adam,
    :AdamW,
    :step!,
    :zero_grad!,
    :operator,
    :load_operators,
]
VERSION >= v"1.11" && eval(Expr(:public, _PUBLIC..., map(nameof, Calls._OWN_TYPES)...))

include("warm_up.jl")
