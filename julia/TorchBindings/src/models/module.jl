"Exported, TorchScript and AOTInductor models, and operators by name."
module Models

import Libdl
using Serialization

using ..Calls
using ..Calls:
    _Computable,
    _dtype,
    _exchange!,
    _facts,
    _free,
    _has_values,
    _identity_of,
    _is_mixing_precision,
    _is_scattered,
    _is_usable,
    _may_overlap,
    _object_of,
    _sizes
using ..Calls:
    _dict,
    _entries,
    _items_of,
    _ivalue,
    _julia_value,
    _lending,
    _narrowed,
    _passing,
    _unpacked
using ..Arrays: _type_name
import ..Arrays: _restored, _saved, to!
using ..Files: _BadFile, _LAYOUTS, _Object, _checkpoint_in, _damaged, _file_kind, _json, _known_type
using ..Files:
    _bytes_with,
    _keys_in_checkpoint,
    _members,
    _path,
    _new_bytes,
    _reading,
    _tensor_in,
    _text_in,
    _wanting_gradients,
    _write_archive
using ..Gradients: grad
import ..Gradients: _contents, _refilled, requires_grad!

export AotModel, ExportedModel, ExportedPart, Operator, load_model, save_model, call_method
export buffers, extra_files, parameters, state_dict, load_state_dict!, eval!, train!
export NamedTensors, load_operators, operator, with_parameters

# This code meets values of every type, and would be compiled again for each.
@nospecialize

include("named_tensors.jl")
include("models.jl")
include("places.jl")
include("nesting.jl")
include("script.jl")
include("packages.jl")
include("formulas.jl")
include("exported_inputs.jl")
include("exported_hosts.jl")
include("exported_graphs.jl")
include("exported_state.jl")
include("exported_archives.jl")
include("exported.jl")
include("exported_calls.jl")
include("tuning.jl")
include("operators.jl")

end
