# Models from torch.export.save, which run by calling their graph's operators.

"A model from `torch.export.save`, which is called as the one that it was exported from. `load_model` makes one."
mutable struct ExportedModel
    program::_Program
    tensors::Dict{String, Tensor} # Tied ones are the same object.
    placement::_Placement
    graph::OperatorGraph
end

"A module inside an exported model. It has tensors, but cannot be called."
struct ExportedPart
    model::ExportedModel
    prefix::String
end

const _Exported = Union{ExportedModel, ExportedPart}

# Their properties are the model's attributes.
_program(model::ExportedModel) = getfield(model, :program)
_tensors(model::ExportedModel) = getfield(model, :tensors)
_placement(model::ExportedModel) = getfield(model, :placement)
_whole(model::_Exported) = model isa ExportedModel ? model : getfield(model, :model)
_prefix(model::_Exported) = model isa ExportedModel ? "" : getfield(model, :prefix)

"With its index, as a tensor names it. It throws if there is no such device."
_full_device_name(name) = device(aten_empty_memory_format(Int[0]; device = String(name)::String))

function _home_of(program::_Program)
    for each in vcat(Any[entry for entry in program.state], program.rules.inputs)
        each isa Union{_StateEntry, _TensorInput} &&
            !(each.device in ("cpu", _HOST)) &&
            return each.device
    end
    return "cpu"
end

function _default_device(home::String)
    home == "cpu" && return home
    try
        return _full_device_name(home)
    catch failure
        failure isa TorchError || rethrow()
        return "cpu"
    end
end

function _graph_for(program::_Program, parsed::_Object, placement::_Placement)
    description = _program_description(parsed, placement)
    length(description[4]) == length(_add_leaves!(_Nesting[], program.form.result)) ||
        _damaged("its graph and its signature differ in their outputs")
    handle = _ivalue(description)
    try
        return torchart_graph_new(handle)
    catch failure
        failure isa TorchError || rethrow()
        throw(_BadFile("cannot be run: " * replace(failure.message, r"^\w+: " => "")))
    finally
        _free(handle)
    end
end

function _exported_model(path::String, device)
    members = _members(torchart_archive_read(path))
    graph_member, payload_sizes = _graph_member(members), Dict{String, Int}()
    parsed = _parsed_program(members[graph_member])
    stored = _take_tensors!(members, graph_member, payload_sizes)
    program = _Program(path, members, graph_member, payload_sizes, parsed, stored)::_Program
    tensors = _own_tensors(program.listed, stored, parsed["graph_module"]["graph"]::_Object)
    home = _home_of(program)
    placement = _Placement(
        home,
        device === nothing ? _default_device(home) : _full_device_name(device),
        nothing,
    )
    model = ExportedModel(program, tensors, placement, _graph_for(program, parsed, placement))
    placement.device == "cpu" || Base.invokelatest(_move_tensors!, model, placement)
    return model
end

_load_exported(path::String, device) = _reading(_exported_model, path, path, device)

function _named_tensors(model::_Exported, role::Symbol)
    whole, prefix, named = _whole(model), _prefix(model), Pair{String, Tensor}[]
    for entry in _program(whole).listed
        is_wanted = role === :all ||
            (role === :state ? entry.is_persistent : entry.role == String(role))
        is_wanted &&
            startswith(entry.name, prefix) &&
            push!(named, entry.name[(sizeof(prefix) + 1):end] => _tensors(whole)[entry.name])
    end
    return named
end

function Base.propertynames(model::_Exported, ::Bool = false)
    program, prefix = _program(_whole(model)), _prefix(model)
    names = Symbol[
        Symbol(first(split(path[(sizeof(prefix) + 1):end], '.')))
        for path in vcat(String[entry.name for entry in program.listed], program.modules)
        if startswith(path, prefix) && !isempty(path)
    ]
    return unique!(push!(names, :training))
end

function Base.getproperty(model::_Exported, name::Symbol)
    whole, path = _whole(model), _prefix(model) * String(name)
    haskey(_tensors(whole), path) && return _tensors(whole)[path]
    name === :training && return :train in _program(whole).modes
    name in propertynames(model) && return ExportedPart(whole, path * ".")
    throw(ArgumentError(
        "the model has no $name. Exporting keeps only tensors and modules, and here are $(join(propertynames(model), ", ")).",
    ))
end

function Base.setproperty!(::_Exported, name::Symbol, _)
    throw(ArgumentError(
        "an exported model's $name cannot be replaced. Write into a tensor, or use load_state_dict! or with_parameters.",
    ))
end

function _require_mode(model::ExportedModel, mode::Symbol)
    modes = _program(model).modes
    (mode === :train ? isempty(modes) || :train in modes : !(:train in modes)) && return model
    throw(ArgumentError(
        "exporting has fixed this model's dropout and normalization in the other mode. In Python, call " *
            "model.$mode() and export it again. Gradients flow in either mode.",
    ))
end

train!(model::ExportedModel) = _require_mode(model, :train)
eval!(model::ExportedModel) = _require_mode(model, :eval)

# All are made before any is replaced, so that running out of memory leaves the model as it was.
function _move_tensors!(model::ExportedModel, placement::_Placement)
    changes, seen = Pair{Tensor, Tensor}[], IdDict{Any, Any}()
    for entry in _program(model).listed
        tensor = _tensors(model)[entry.name]
        place, type = _placed_device(entry.device, placement), _placed_type(entry.type, placement)
        is_there = device(tensor) == place && eltype(tensor) === type
        is_there || haskey(seen, tensor) || push!(changes, tensor => _moved(tensor, place, type))
        seen[tensor] = true
    end
    return _replace_values!(changes)
end

function _settle!(model::ExportedModel, device::String, type)
    program = _program(model)
    _require_own_parameters(model)
    placement = _Placement(_placement(model).home, device, type)
    graph = _reading(
        () -> _graph_for(
            program,
            _parsed_program(program.members[program.graph_member]),
            placement,
        ),
        program.path,
    )
    _move_tensors!(model, placement)
    setfield!(model, :graph, graph)
    setfield!(model, :placement, placement)
    return model
end

"""
    to!(model, device)
    to!(model, type)

Move a model to a device such as "cuda", or give its floating-point tensors another type.
"""
to!(model::ExportedModel, device::Union{AbstractString, Symbol}) = _settle!(
    model,
    _full_device_name(device),
    _placement(model).type,
)

function to!(model::ExportedModel, type::Type)
    _require_model_type(type)
    program, is_as_exported = _program(model), true
    for each in vcat(Any[entry for entry in program.state], program.rules.inputs)
        each isa Union{_StateEntry, _TensorInput} &&
            _is_convertible(each.type) &&
            (is_as_exported &= each.type === type)
    end
    return _settle!(model, _placement(model).device, is_as_exported ? nothing : type)
end

function save_model(path::AbstractString, model::ExportedModel)
    _placement(model).type === nothing ||
        throw(ArgumentError(
            "an exported model is saved in the type that it was exported in. Convert it back with to!, or use save_weights(path, state_dict(model)).",
        ))
    return _write_exported(_path(path), _program(model), _tensors(model))
end

extra_files(model::ExportedModel) = _extra_files_in(_program(model).members)

Base.show(io::IO, model::ExportedModel) = print(
    io,
    "ExportedModel(",
    _summary(model, _program(model).class),
    ")",
)
Base.show(io::IO, part::ExportedPart) = print(
    io,
    "ExportedPart(",
    _summary(part, chop(_prefix(part))),
    ")",
)

function Base.show(io::IO, ::MIME"text/plain", model::ExportedModel)
    program, symbols = _program(model), Symbol[]
    print(io, model, ", called as ", _usage(program.form))
    for (title, rule) in zip(program.rules.titles, program.rules.inputs)
        text = rule isa _FixedInput ?
            "always $(repr(rule.value))" :
            rule isa _IntegerInput ?
                "the integer $(rule.formula)" :
                "$(_placed_type(rule.type, _placement(model))) of size $(_sizes_text(rule))"
        print(io, "\n  $title: $text")
        rule isa _TensorInput && foreach(size -> union!(symbols, _names_in(size)), rule.sizes)
    end
    for symbol in symbols
        limits = _range_text(symbol, get(program.rules.ranges, symbol, 0:typemax(Int)))
        isempty(limits) || print(io, "\n  $limits")
    end
end

function Base.deepcopy_internal(model::ExportedModel, copies::IdDict)
    return get!(copies, model) do
        tensors = Base.deepcopy_internal(_tensors(model), copies)
        ExportedModel(_program(model), tensors, _placement(model), getfield(model, :graph))
    end
end

Base.copy(model::ExportedModel) = deepcopy(model)

const _SERIALIZED_MODEL_FORMAT = 1

function _saved(model::ExportedModel)
    program, placement = _program(model), _placement(model)
    archive = (program.path, program.members, program.graph_member, program.payload_sizes)
    return (_SERIALIZED_MODEL_FORMAT, archive, _tensors(model), placement.device, placement.type)
end

function _restored(::Type{ExportedModel}, saved)
    format, (path, members, graph_member, payload_sizes), tensors, device, type = saved
    format == _SERIALIZED_MODEL_FORMAT ||
        throw(ArgumentError("this model was serialized by a later torchart"))
    parsed = _parsed_program(members[graph_member])
    stored = _stored_as(tensors, members, graph_member)
    program = _Program(path, members, graph_member, payload_sizes, parsed, stored)
    placement = _Placement(_home_of(program), device, type)
    return ExportedModel(program, tensors, placement, _graph_for(program, parsed, placement))
end

function Serialization.serialize(stream::AbstractSerializer, model::ExportedModel)
    Serialization.serialize_cycle_header(stream, model) || serialize(stream, _saved(model))
    return nothing
end

function Serialization.deserialize(stream::AbstractSerializer, ::Type{ExportedModel})
    # Julia numbers objects as they begin, and the tensors begin inside this one.
    slot = pop!(stream.pending_refs)
    return stream.table[slot] = _restored(ExportedModel, deserialize(stream))
end
