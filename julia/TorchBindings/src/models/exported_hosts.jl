# Operands that libtorch wants on the CPU, wherever the others are. A program that was exported there
# does not say which, so they are found here, and given a device of their own in the parsed graph.

const _HOST = "host"
const _HOST_OPERANDS = Dict{String, String}(
    "torch.ops.aten.tensor_split.tensor_indices_or_sections" => "tensor_indices_or_sections",
    "torch.ops.aten._pack_padded_sequence.default" => "lengths",
    "torch.ops.aten._pad_packed_sequence.default" => "batch_sizes",
    "torch.ops.aten.gru.data" => "batch_sizes",
    "torch.ops.aten.lstm.data" => "batch_sizes",
    "torch.ops.aten.rnn_relu.data" => "batch_sizes",
    "torch.ops.aten.rnn_tanh.data" => "batch_sizes",
)

_wants_host(target::String, input::_Object) = get(_HOST_OPERANDS, target, nothing) == input["name"]

"The names of the tensors anywhere in a part of the graph, but for its bodies."
function _tensor_names!(names::Vector{String}, part)
    if part isa Vector{Any}
        foreach(item -> _tensor_names!(names, item), part)
    elseif part isa _Object
        for (key, item) in part
            key == "as_tensor" && push!(names, item["name"])
            key == "as_tensors" && append!(names, String[each["name"] for each in item])
            key == "as_graph" || _tensor_names!(names, item)
        end
    end
    return names
end
_tensor_names(part) = _tensor_names!(String[], part)

_operands_of(node::_Object, on_host::Bool) = _tensor_names(
    Any[input for input in node["inputs"] if _wants_host(node["target"], input) == on_host]
)

"The tensors that are made of nothing else, and serve only as such operands or to make them."
function _host_values(graph::_Object, parameters::Vector{String})
    nodes, names = graph["nodes"]::Vector{Any}, Set{String}()
    for node in reverse(nodes)
        any(in(names), _tensor_names(node["outputs"])) && union!(names, _operands_of(node, false))
        union!(names, _operands_of(node, true))
    end
    setdiff!(names, parameters, _tensor_names(graph["outputs"]))
    while true
        before = length(names)
        for node in nodes
            made = _tensor_names(node["outputs"])
            met = vcat(made, _operands_of(node, false))
            writes = occursin(r"_\.\w+$", node["target"])
            isempty(made) || issubset(met, names) && !writes || setdiff!(names, met)
        end
        length(names) == before && return names
    end
end

function _mark_host_values!(program::_Object)
    graph = program["graph_module"]["graph"]::_Object
    has_any = any(
        node -> haskey(_HOST_OPERANDS, node["target"]::String),
        graph["nodes"]::Vector{Any},
    )
    has_any && Base.invokelatest(_mark_host_values!, program, graph)
    return program
end

function _mark_host_values!(program::_Object, graph::_Object)
    nodes, parameters = graph["nodes"]::Vector{Any}, String[]
    for spec in program["graph_module"]["signature"]["input_specs"]::Vector{Any}
        haskey(spec, "parameter") && push!(parameters, spec["parameter"]["arg"]["name"])
    end
    names, host = _host_values(graph, parameters), _Object("type" => _HOST)
    foreach(name -> graph["tensor_values"][name]["device"] = host, names)
    for node in nodes, input in node["inputs"]
        is_host = haskey(input["arg"], "as_device") &&
            any(in(names), _tensor_names(node["outputs"]))
        is_host && (input["arg"]["as_device"] = host)
    end
    return nothing
end
