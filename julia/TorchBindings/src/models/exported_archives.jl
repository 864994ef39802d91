# The archives of torch.export.save. PyTorch 2.8 moved their files, and 2.9 began to store raw weights.

const _SCHEMA_MAJORS = 7:8

"An archive without its weights. It never changes, so copies of a model share it."
struct _Program
    path::String
    members::Dict{String, Tensor}
    graph_member::String
    payload_sizes::Dict{String, Int}
    class::String
    state::Vector{_StateEntry}  # What the graph takes.
    listed::Vector{_StateEntry} # All, in PyTorch's order.
    modules::Vector{String}
    form::_CallForm
    rules::_InputRules
    modes::Vector{Symbol}
end

function _graph_member(members::Dict{String, Tensor})
    haskey(members, "models/model.json") && return "models/model.json"
    return Base.invokelatest(_only_program, members)::String
end

function _only_program(members::Dict{String, Tensor})
    names = String[
        name
        for name in keys(members)
        if occursin(r"^models/.*\.json$|^serialized_exported_program\.json$", name)
    ]
    length(names) == 1 ||
        throw(_BadFile(
            "holds $(length(names)) programs. Save the one to run with torch.export.save.",
        ))
    return names[1]
end

function _parsed_program(bytes::Tensor)
    program = _json(_text_in(bytes))::_Object
    version = program["schema_version"]
    major = version isa _Object ? version["major"]::Int : version::Int
    major in _SCHEMA_MAJORS && return _mark_host_values!(program)
    remedy = major < first(_SCHEMA_MAJORS) ?
        "Export it with PyTorch 2.5 or later." :
        "Update torchart, or export it with an earlier PyTorch."
    throw(_BadFile(
        "has version $major of torch.export's schema, and these bindings read $(first(_SCHEMA_MAJORS)) and $(last(_SCHEMA_MAJORS)). $remedy",
    ))
end

"For the weights and for the constants: their folder, and the members that list or pickle them."
function _payload_places(graph_member::String)
    model = graph_member[(length("models/") + 1):(end - length(".json"))]
    return (
        (
            "data/weights/",
            "data/weights/$(model)_weights_config.json",
            ("data/weights/$model.pt", "serialized_state_dict.pt"),
        ),
        (
            "data/constants/",
            "data/constants/$(model)_constants_config.json",
            ("data/constants/$model.pt", "serialized_constants.pt"),
        ),
    )
end

# A tensor's name, and whether it requires a gradient. The JSON's reader keeps no order.
const _CONFIG_ENTRY = r"(?s)(\"(?:[^\"\\]|\\.)*+\")(:\s*\{\s*\"path_name\".{0,9999}?\"requires_grad\":\s*)(?:true|false)"

_names_in_config(text::String) = String[
    _json(String(entry[1]))::String
    for entry in eachmatch(_CONFIG_ENTRY, text)
]

"Each raw tensor's name, the member that has its bytes, its place in those, and whether it is a parameter."
function _raw_payloads(members::Dict{String, Tensor}, graph_member::String)
    payloads = Any[]
    for (folder, list, _) in _payload_places(graph_member)
        haskey(members, list) || continue
        text = _text_in(members[list])
        config = _json(text)["config"]::_Object
        for name in unique(vcat(_names_in_config(text), collect(keys(config))))
            payload = config[name]::_Object
            startswith(payload["path_name"]::String, "custom_obj") &&
                _refuse_class("that $name has")
            payload["use_pickle"] === false || _refuse_subclass(name)
            push!(
                payloads,
                Any[
                    name,
                    folder * payload["path_name"]::String,
                    payload["tensor_meta"]::_Object,
                    payload["is_param"]::Bool,
                ],
            )
        end
    end
    return payloads
end

_fixed_sizes(sizes) = Int[size["as_int"]::Int for size in sizes::Vector{Any}]

function _raw_tensor(bytes::Tensor, meta::_Object, sizes::Vector{Int} = _fixed_sizes(meta["sizes"]))
    type, offset = _known_type(:exported, meta["dtype"]::Int), meta["storage_offset"]["as_int"]::Int
    return _tensor_in(bytes, type, offset, sizes, _fixed_sizes(meta["strides"]))
end

"The tensors in their order. Their members are taken out, and only their sizes kept."
function _take_tensors!(
    members::Dict{String, Tensor},
    graph_member::String,
    payload_sizes::Dict{String, Int},
)
    stored = _Stored[]
    for (name, member, meta, is_parameter) in _raw_payloads(members, graph_member)
        tensor = _wanting_gradients(_raw_tensor(members[member], meta), meta["requires_grad"])
        push!(stored, _Stored(name, tensor, eltype(tensor), is_parameter))
        payload_sizes[member] = length(members[member])
    end
    for member in keys(payload_sizes)
        _free(pop!(members, member))
    end
    for (_, _, pickled) in _payload_places(graph_member), member in pickled
        haskey(members, member) &&
            Base.invokelatest(_take_pickled!, stored, pop!(members, member), member)
    end
    return stored
end

function _take_pickled!(stored::Vector{_Stored}, bytes::Tensor, member::String)
    isempty(bytes) && return nothing
    inner = _members(torchart_archive_unpack(member, bytes))
    tensors = _checkpoint_in(inner)::AbstractDict
    for name in _keys_in_checkpoint(inner)
        tensor = tensors[name]
        tensor isa Tensor || _refuse_subclass(name)
        push!(stored, _Stored(name, tensor, eltype(tensor), at_requires_grad(tensor) != 0))
    end
    return _free(bytes)
end

"What `_take_tensors!` gave for a model that now has these tensors."
function _stored_as(tensors::AbstractDict, members::Dict{String, Tensor}, graph_member::String)
    return _Stored[
        _Stored(name, tensors[name], _known_type(:exported, meta["dtype"]::Int), is_parameter)
        for (name, _, meta, is_parameter) in _raw_payloads(members, graph_member)
    ]
end

function _class_of(graph::_Object)
    for node in graph["nodes"]::Vector{Any}
        found = match(
            r"^[^,;]*,,[^;]*?(\w+)(;|$)",
            get(node["metadata"]::_Object, "nn_module_stack", "")::String,
        )
        found === nothing || return String(found[1])
    end
    return ""
end

function _Program(
    path::String,
    members::Dict{String, Tensor},
    graph_member::String,
    payload_sizes::Dict{String, Int},
    program::_Object,
    stored::Vector{_Stored},
)
    graph_module = program["graph_module"]::_Object
    graph, state, arguments = graph_module["graph"]::_Object, _StateEntry[], Any[]
    for (i, spec) in enumerate(graph_module["signature"]["input_specs"]::Vector{Any})
        role, details = _case(spec)
        if role in _STATE_ROLES
            meta = graph["tensor_values"][details["arg"]["name"]]::_Object
            is_persistent = role == "parameter" || get(details, "persistent", false)::Bool
            push!(
                state,
                _StateEntry(
                    details[role * "_name"],
                    role,
                    is_persistent,
                    _known_type(:exported, meta["dtype"]::Int),
                    _device_name(meta["device"]),
                    details["arg"]["name"]::String,
                ),
            )
        elseif role in ("user_input", "constant_input")
            push!(arguments, graph["inputs"][i])
        elseif role != "token"
            role == "custom_obj" && _refuse_class(details["arg"]["class_fqn"])
            _only_python("an input of the kind $role")
        end
    end
    call = graph_module["module_call_graph"][1]["signature"]::_Object
    names = something(get(call, "forward_arg_names", nothing), Any[])::Vector{Any}
    form = _CallForm(
        call["in_spec"]::String,
        call["out_spec"]::String,
        get(graph_module, "treespec_namedtuple_fields", _Object()),
        names,
    )
    rules, modes = _InputRules(program, arguments, form), _add_modes!(Symbol[], graph)
    modules = String[
        entry["fqn"]::String
        for entry in graph_module["module_call_graph"]::Vector{Any}
    ]
    return _Program(
        path,
        members,
        graph_member,
        payload_sizes,
        _class_of(graph),
        state,
        _listed_state(state, stored, modules),
        modules,
        form,
        rules,
        modes,
    )
end

"The bytes of a member, from the tensors that lie in it."
function _payload_bytes(tensors::Vector{Any}, count::Int)
    first_tensor = tensors[1][1]::Tensor
    storage, is_unchanged = _facts(first_tensor).storage,
        _facts(first_tensor).storage_bytes == count
    for (tensor, meta) in tensors
        is_unchanged &= _facts(tensor).storage == storage &&
            Int[strides(tensor)...] == _fixed_sizes(meta["strides"])
    end
    is_unchanged && return _tensor_in(first_tensor, UInt8, 0, Int[count], Int[1])
    bytes = aten_zero_(_new_bytes(count))
    for (tensor, meta) in tensors
        # Along an axis with no stride, all elements are one.
        sizes = Int[
            step == 0 ? min(size, 1) : size
            for (size, step) in zip(_sizes(tensor), _fixed_sizes(meta["strides"]))
        ]
        at_copy_(
            _raw_tensor(bytes, meta, sizes),
            aten_as_strided(aten_detach(tensor), sizes, Int[strides(tensor)...]),
        )
    end
    return bytes
end

function _with_frozen_marked(config::Tensor, tensors::Dict{String, Tensor})
    function marked(text)
        name, between = match(_CONFIG_ENTRY, text).captures
        tensor = tensors[_json(String(name))]
        return string(name, between, aten_is_leaf(tensor) && at_requires_grad(tensor) != 0)
    end
    return _bytes_with(replace(_text_in(config), _CONFIG_ENTRY => marked))
end

# libtorch's writer adds these itself.
const _WRITERS_MEMBERS = (".data/version", ".data/serialization_id", "byteorder")

function _write_exported(path::String, program::_Program, tensors::Dict{String, Tensor})
    haskey(program.members, _payload_places(program.graph_member)[1][2]) ||
        throw(ArgumentError(
            "save_model needs an archive from PyTorch 2.9 or later. Use save_weights(path, state_dict(model)).",
        ))
    members = Pair{String, Tensor}[
        each
        for each in program.members
        if !(each.first in _WRITERS_MEMBERS)
    ]
    weights = findfirst(each -> each.first == _payload_places(program.graph_member)[1][2], members)
    members[weights] = members[weights].first => _with_frozen_marked(
        members[weights].second,
        tensors,
    )
    shared = Dict{String, Vector{Any}}()
    for (name, member, meta) in _raw_payloads(program.members, program.graph_member)
        push!(get!(shared, member, Any[]), Any[tensors[name], meta])
    end
    for (member, inside) in shared
        push!(members, member => _payload_bytes(inside, program.payload_sizes[member]))
    end
    return _write_archive(path, members)
end
