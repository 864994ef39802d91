# The archives of torch.export.save. PyTorch 2.8 moved their files, and 2.9 began to store raw weights.

const _SCHEMA_MAJORS = 7:8

"A parameter, a buffer or a constant, and how it was exported."
struct _StateEntry
    name::String
    role::String
    is_persistent::Bool
    type::DataType
    device::String
end

"An archive without its weights. It never changes, so copies of a model share it."
struct _Program
    path::String
    members::Dict{String, Tensor}
    graph_member::String
    payload_sizes::Dict{String, Int}
    class::String
    state::Vector{_StateEntry}
    modules::Vector{String}
    form::_CallForm
    rules::_InputRules
    modes::Vector{Symbol}
end

function _graph_member(members::Dict{String, Tensor})
    names = String[
        name
        for name in keys(members)
        if occursin(r"^models/.*\.json$|^serialized_exported_program\.json$", name)
    ]
    "models/model.json" in names && return "models/model.json"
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
    major in _SCHEMA_MAJORS && return program
    remedy = major < first(_SCHEMA_MAJORS) ?
        "Export it with PyTorch 2.5 or later." :
        "Update torchart, or export it with an earlier PyTorch."
    throw(_BadFile(
        "has version $major of torch.export's schema, and these bindings read $(join(_SCHEMA_MAJORS, " and ")). $remedy",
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

"Each raw tensor's name, with the member that has its bytes and with its place in those."
function _raw_payloads(members::Dict{String, Tensor}, graph_member::String)
    payloads = Any[]
    for (folder, list, _) in _payload_places(graph_member)
        haskey(members, list) || continue
        for (name, payload) in _json(_text_in(members[list]))["config"]::_Object
            payload["use_pickle"] === false || _only_python("$name, a tensor subclass or an object")
            push!(
                payloads,
                Any[name, folder * payload["path_name"]::String, payload["tensor_meta"]::_Object],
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

"The tensors by name. Their members are taken out, and only their sizes kept."
function _take_tensors!(
    members::Dict{String, Tensor},
    graph_member::String,
    payload_sizes::Dict{String, Int},
)
    tensors = _Object()
    for (name, member, meta) in _raw_payloads(members, graph_member)
        tensors[name] = _wanting_gradients(
            _raw_tensor(members[member], meta),
            meta["requires_grad"],
        )
        payload_sizes[member] = length(members[member])
    end
    for member in keys(payload_sizes)
        _free(pop!(members, member))
    end
    for (_, _, pickled) in _payload_places(graph_member), member in pickled
        haskey(members, member) &&
            Base.invokelatest(_take_pickled!, tensors, pop!(members, member), member)
    end
    return tensors
end

function _take_pickled!(tensors::_Object, bytes::Tensor, member::String)
    isempty(bytes) ||
        merge!(
            tensors,
            _checkpoint_in(_members(torchart_archive_unpack(member, bytes)))::AbstractDict,
        )
    return _free(bytes)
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
                ),
            )
        elseif role in ("user_input", "constant_input")
            push!(arguments, graph["inputs"][i])
        elseif role != "token"
            _only_python(
                role == "custom_obj" ?
                    "an object of the class $(details["arg"]["class_fqn"])" :
                    "an input of the kind $role",
            )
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
    return _Program(
        path,
        members,
        graph_member,
        payload_sizes,
        _class_of(graph),
        state,
        String[entry["fqn"] for entry in graph_module["module_call_graph"]::Vector{Any}],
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
    shared = Dict{String, Vector{Any}}()
    for (name, member, meta) in _raw_payloads(program.members, program.graph_member)
        push!(get!(shared, member, Any[]), Any[tensors[name], meta])
    end
    for (member, inside) in shared
        push!(members, member => _payload_bytes(inside, program.payload_sizes[member]))
    end
    return _write_archive(path, members)
end
