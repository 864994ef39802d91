# An exported model's tensors as PyTorch has them: all of them, in its order, and tied only if they are there.

"A parameter, a buffer or a constant, and how it was exported. `input` is its name in the graph."
struct _StateEntry
    name::String
    role::String
    is_persistent::Bool
    type::DataType
    device::String
    input::String
end

"A tensor of the archive, which has them in the model's order but for those that share memory."
struct _Stored
    name::String
    tensor::Tensor
    type::DataType
    is_parameter::Bool
end

_numbered(names::Vector{String}) = Dict{String, Int}(names[i] => i for i in eachindex(names))

"With `strict=True`, the graph takes them in the order of their use, and lacks those that it does not use."
function _listed_state(state::Vector{_StateEntry}, stored::Vector{_Stored}, modules::Vector{String})
    entries, taken = copy(state), Set{String}(entry.name for entry in state)
    placed = findfirst(entry -> entry.device != _HOST, state)
    place = placed === nothing ? "cpu" : state[placed].device
    for each in stored
        role = each.is_parameter ? "parameter" : "buffer"
        each.name in taken ||
            push!(entries, _StateEntry(each.name, role, true, each.type, place, ""))
    end
    places, owners = _numbered(String[each.name for each in stored]), _numbered(modules)
    ranks = NTuple{3, Int}[
        (
            get(owners, replace(entry.name, r"\.?[^.]*$" => ""), 0),
            entry.role != "parameter",
            get(places, entry.name, typemax(Int)),
        )
        for entry in entries
    ]
    return entries[sortperm(ranks)]
end

function _add_tensor_names!(names::Set{String}, value)
    value isa _Object &&
        get(value, "name", nothing) isa String &&
        length(value) == 1 &&
        push!(names, value["name"])
    for item in (value isa _Object ? values(value) : value isa Vector{Any} ? value : ())
        _add_tensor_names!(names, item)
    end
    return names
end

"Of the names of one tensor, a graph uses only one. If it uses two, they only share their memory."
function _own_tensors(listed::Vector{_StateEntry}, stored::Vector{_Stored}, graph::_Object)
    tensors, groups = Dict{String, Tensor}(), _Object()
    for each in stored
        tensors[each.name] = each.tensor
    end
    for entry in listed
        tensor = tensors[entry.name]
        eltype(tensor) === entry.type ||
            _damaged("$(entry.name) is not of the type that its graph takes")
        # Exporting leaves its mark on a buffer into which the model writes.
        entry.role == "parameter" || requires_grad!(tensor, false)
        key = join(push!(_identity_of(tensor), entry.role == "parameter"), " ")
        groups[key] = push!(get(groups, key, _StateEntry[])::Vector{_StateEntry}, entry)
    end
    length(groups) == length(listed) && return tensors
    used = _add_tensor_names!(Set{String}(), Any[graph["nodes"], graph["outputs"]])
    for group::Vector{_StateEntry} in values(groups)
        chosen = group[something(findfirst(entry -> entry.input in used, group), 1)]
        for entry in group
            entry.input in used || (tensors[entry.name] = tensors[chosen.name])
        end
    end
    return tensors
end
