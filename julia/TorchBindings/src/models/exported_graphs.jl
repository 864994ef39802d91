# From an exported program's graph to the description that torchart_graph_new takes.

"Where a model is and what type it has. `home` is the device that it was exported on."
struct _Placement
    home::String
    device::String
    type::Union{DataType, Nothing}
end

_device_type(name::String) = String(first(split(name, ':')))

# What a model on a GPU keeps on the CPU stays there.
function _placed_device(name::String, placement::_Placement)
    name == _HOST && return "cpu"
    return placement.home == "cpu" || name != "cpu" ? placement.device : name
end

_placed_type(type::DataType, placement::_Placement) = placement.type !== nothing &&
    _is_convertible(type) ?
    placement.type :
    type

"What is known while one graph, or one of its bodies, is read."
mutable struct _Scope
    graph::_Object
    placement::_Placement
    operands::_Object
    value_count::Int
    nodes::Vector{Any}
end

_Scope(graph::_Object, placement::_Placement) = _Scope(graph, placement, _Object(), 0, Any[])

_fixed(value) = Any["constant", value]
_is_fixed(operand) = operand isa Vector{Any} && operand[1] === "constant"

function _listed(operands::Vector{Any})
    for operand in operands
        _is_fixed(operand) || return Any["list", operands]
    end
    return _fixed(Any[operand[2] for operand in operands])
end

function _new_value!(scope::_Scope, name)
    scope.value_count += 1
    name === nothing || (scope.operands[name] = scope.value_count - 1)
    return scope.value_count - 1
end

_only_python(what::String, remedy::String = "") = throw(_BadFile(
    "has $what, which only Python can run.$remedy",
))

_refuse_class(name) = throw(_BadFile(
    "has an object of the C++ class $name, which only TorchScript can hold here. Save the model with torch.jit.save, and give `torchart install` the class's library as --operators PATH.",
))

_refuse_subclass(name) = _only_python(
    "$name, a tensor subclass or an object",
    " For weights that torchao has quantized, call run_decompositions() on the program before saving it.",
)

# The schema's numbers count from 1, in these orders.
const _EXPORTED_LAYOUTS = (
    "sparse_coo",
    "sparse_csr",
    "sparse_csc",
    "sparse_bsr",
    "sparse_bsc",
    "_mkldnn",
    "strided",
)
const _EXPORTED_MEMORY_FORMATS = (
    contiguous = 0,
    channels_last = 2,
    channels_last_3d = 3,
    preserve = 1,
)

const _ITEM_KINDS = _Object(
    "as_tensors" => "as_tensor",
    "as_ints" => "as_int",
    "as_floats" => "as_float",
    "as_bools" => "as_bool",
    "as_strings" => "as_string",
    "as_sym_ints" => "as_sym_int",
    "as_sym_floats" => "as_sym_float",
    "as_sym_bools" => "as_sym_bool",
    "as_optional_tensors" => "as_optional_tensor",
    "as_nested_tensors" => "as_tensors",
    "as_int_lists" => "as_ints",
    "as_float_lists" => "as_floats",
)
const _UNIONS = ("as_sym_int", "as_sym_float", "as_sym_bool", "as_optional_tensor")

"A model that takes the largest number of its type, as for a mask, takes that of its new one."
function _placed_float(number::Float64, type)
    type !== nothing && abs(number) in (floatmax(Float32), floatmax(Float64)) || return number
    largest = type === BFloat16 ?
        Float64(reinterpret(Float32, 0x7f7f0000)) :
        Float64(floatmax(type))::Float64
    return clamp(number, -largest, largest)
end

# A model that computes in a wider type on purpose, as for a norm, goes on doing so.
function _placed_dtype(number::Int, placement::_Placement)
    type = _known_type(:exported, number)
    placed = _placed_type(type, placement)
    return _dtype(sizeof(type) > sizeof(placed) ? type : placed)
end

"A result gets a new number, where an argument has the one of its name."
function _graph_operand(scope::_Scope, kind::String, value, is_result::Bool)
    if kind == "as_tensor" || kind == "as_name"
        name = (value isa _Object ? value["name"] : value)::String
        return is_result ? _new_value!(scope, name) : scope.operands[name]
    end
    if haskey(_ITEM_KINDS, kind)
        item_kind = _ITEM_KINDS[kind]::String
        return _listed(
            Any[_graph_operand(scope, item_kind, item, is_result) for item in value::Vector{Any}]
        )
    end
    kind in _UNIONS && return _graph_operand(scope, value, is_result)
    kind == "as_none" && return _fixed(nothing)
    kind == "as_int" && return _fixed(value::Int)
    kind == "as_bool" && return _fixed(value::Bool)
    kind == "as_string" && return _fixed(value::String)
    kind == "as_float" && return _fixed(_placed_float(_json_float(value), scope.placement.type))
    kind == "as_complex" &&
        return _fixed(complex(_json_float(value["real"]), _json_float(value["imag"])))
    kind == "as_scalar_type" && return _fixed(_placed_dtype(value::Int, scope.placement))
    kind == "as_device" && return _fixed(_placed_device(_device_name(value), scope.placement))
    kind == "as_layout" && return _fixed(_LAYOUTS["torch." * _EXPORTED_LAYOUTS[value::Int]])
    kind == "as_memory_format" && return _fixed(_EXPORTED_MEMORY_FORMATS[value::Int])
    kind == "as_custom_obj" && _refuse_class(value["class_fqn"])
    return _only_python("an argument of the kind $kind")
end

function _graph_operand(scope::_Scope, argument, is_result::Bool = false)
    kind, value = _case(argument)
    return _graph_operand(scope, kind, value, is_result)
end

function _add_node!(
    scope::_Scope,
    target::String,
    arguments::Vector{Any},
    results::Vector{Any},
    bodies = Any[],
)
    return push!(
        scope.nodes,
        Any[target, Any["" for _ in arguments], arguments, results, bodies, ""],
    )
end

"Add an operator with one result, and return that."
function _computed!(scope::_Scope, target::String, arguments::Vector{Any})
    result = _new_value!(scope, nothing)
    _add_node!(scope, target, arguments, Any[result])
    return result
end

_on_host!(scope::_Scope, operand) = _computed!(
    scope,
    "aten::to.dtype_layout",
    Any[operand, _fixed(nothing), _fixed(nothing), _fixed("cpu")],
)

"The dispatcher's name for a target such as torch.ops.aten.add.Tensor."
function _dispatched(target::String)
    found = match(r"^torch\.ops\.(\w+)\.(\w+)\.(\w+)$", target)
    found === nothing && return nothing
    space, name, overload = String[something(part) for part in found.captures]
    return overload == "default" ? "$space::$name" : "$space::$name.$overload"
end

"The type of device on which an operator needs a kernel, or \"\" where that is not plain."
function _kernel_device(scope::_Scope, target::String, outputs::Vector{Any})
    startswith(target, "aten::") && !occursin(r"sparse|indices|values|dense|coalesce", target) ||
        return ""
    !isempty(outputs) && haskey(outputs[1]::_Object, "as_tensor") || return ""
    meta = scope.graph["tensor_values"][outputs[1]["as_tensor"]["name"]]::_Object
    _EXPORTED_LAYOUTS[meta["layout"]::Int] == "strided" || return ""
    return _device_type(_placed_device(_device_name(meta["device"]), scope.placement))
end

function _add_operator!(scope::_Scope, target::String, inputs::Vector{Any}, outputs::Vector{Any})
    name, is_converted = _dispatched(target), scope.placement.type !== nothing
    if name === nothing
        startswith(target, "torch._functorch") &&
            _only_python(
                "torch.vmap",
                " Call run_decompositions() on the program before saving it.",
            )
        occursin(r"^(_operator|math|torch)\.\w+$", target) || _only_python("a call of $target")
        name = target
    end
    is_converted &&
        name == "aten::view.dtype" &&
        throw(_BadFile("reads a tensor's bits as another type, and so cannot be converted."))
    names, arguments = Any[], Any[]
    for input in inputs
        # Converting or moving the model changes those, and so does autocast.
        name == "aten::_assert_tensor_metadata" && input["name"] in ("dtype", "device") && continue
        operand = _graph_operand(scope, input["arg"])
        push!(names, input["name"]::String)
        push!(
            arguments,
            _wants_host(target, input) ? Base.invokelatest(_on_host!, scope, operand) : operand,
        )
    end
    results = Any[_graph_operand(scope, output, true) for output in outputs]
    return push!(
        scope.nodes,
        Any[name, names, arguments, results, Any[], _kernel_device(scope, name, outputs)],
    )
end

function _add_control!(scope::_Scope, name::String, inputs::Vector{Any}, outputs::Vector{Any})
    given, bodies = Any[], Any[]
    for input in inputs
        kind, value = _case(input["arg"])
        kind == "as_graph" &&
            push!(bodies, _body_description(value["graph"]::_Object, scope.placement))
        # What comes by keyword or in a dict is a hint for a compiler.
        kind in ("as_graph", "as_string_to_argument") ||
            input["name"] != "" ||
            push!(given, _graph_operand(scope, kind, value, false))
    end
    target, arguments = _control_form(name, given, inputs, scope.placement)
    results = Any[]
    for output in outputs
        kind, value = _case(output)
        kind == "as_tensors" ?
            append!(
                results,
                Any[_graph_operand(scope, "as_tensor", item, true) for item in value]
            ) :
            push!(results, _graph_operand(scope, kind, value, true))
    end
    return _add_node!(scope, target, arguments, results, bodies)
end

function _control_form(name::String, given::Vector{Any}, inputs::Vector{Any}, placement::_Placement)
    name in ("cond", "while_loop", "scan", "associative_scan") && return name, given
    name == "map_impl" && return "map", given
    name in ("hints_wrapper", "strict_mode") && return "call", given[1:1]
    name in ("wrap", "tag_activation_checkpoint") && return "call", Any[_listed(given)]
    name == "invoke_subgraph" && return "call", Any[_listed(given[2:end])]
    name == "wrap_with_set_grad_enabled" &&
        return "gradient_mode", Any[given[1], _listed(given[2:end])]
    operands, device = _listed(given[5:end]),
        _device_type(_placed_device(given[1][2]::String, placement))
    # A region for a GPU does nothing on the CPU, and one that has been converted has its type.
    is_idle = device == "meta" ||
        given[1][2] != _device_type(placement.home) ||
        placement.type !== nothing
    return is_idle ?
        ("call", Any[operands]) :
        (
            given[4][2] === false ? "uncached_autocast" : "autocast",
            Any[_fixed(device), given[2], given[3], operands],
        )
end

const _CONTROLS = (
    "cond",
    "while_loop",
    "scan",
    "associative_scan",
    "map_impl",
    "hints_wrapper",
    "strict_mode",
    "wrap",
    "tag_activation_checkpoint",
    "invoke_subgraph",
    "wrap_with_set_grad_enabled",
    "wrap_with_autocast",
)

function _add_nodes!(scope::_Scope)
    for node in scope.graph["nodes"]::Vector{Any}
        target, inputs, outputs = node["target"]::String,
            node["inputs"]::Vector{Any},
            node["outputs"]::Vector{Any}
        name = replace(target, "torch.ops.higher_order." => "")
        if name == target
            _add_operator!(scope, target, inputs, outputs)
        elseif name == "with_effects"
            # A token only keeps the order, in which nodes run anyway.
            scope.operands[outputs[1]["as_tensor"]["name"]] = _fixed(nothing)
            _add_operator!(
                scope,
                inputs[2]["arg"]["as_operator"]::String,
                inputs[3:end],
                outputs[2:end],
            )
        elseif name in _CONTROLS
            Base.invokelatest(_add_control!, scope, name, inputs, outputs)
        else
            _only_python(
                "the operator $target",
                startswith(name, "auto_functionalized") ?
                    " Export it without run_decompositions." :
                    "",
            )
        end
    end
end

function _add_input!(scope::_Scope, argument)
    before = scope.value_count
    _graph_operand(scope, argument, true)
    # A constant has no name, but is passed all the same.
    scope.value_count == before && _new_value!(scope, nothing)
    return nothing
end

function _description(scope::_Scope, input_count::Int, outputs::Vector{Any})
    type = scope.placement.type
    return Any[
        input_count,
        scope.value_count,
        scope.nodes,
        outputs,
        type === nothing ? nothing : _dtype(type),
    ]
end

function _body_description(graph::_Object, placement::_Placement)
    scope = _Scope(graph, placement)
    for argument in graph["inputs"]::Vector{Any}
        _add_input!(scope, argument)
    end
    input_count = scope.value_count
    _add_nodes!(scope)
    return _description(
        scope,
        input_count,
        Any[_graph_operand(scope, output) for output in graph["outputs"]::Vector{Any}]
    )
end

const _STATE_ROLES = ("parameter", "buffer", "tensor_constant")
const _MUTATED = _Object(
    "buffer_mutation" => "buffer_name",
    "parameter_mutation" => "parameter_name",
    "user_input_mutation" => "user_input_name",
)

"The program takes its state and then the user's inputs. It writes its mutations back itself."
function _program_description(program::_Object, placement::_Placement)
    graph, signature = program["graph_module"]["graph"]::_Object,
        program["graph_module"]["signature"]::_Object
    scope, targets = _Scope(graph, placement), _Object()
    for takes_state in (true, false), (i, spec) in enumerate(signature["input_specs"]::Vector{Any})
        role, details = _case(spec)
        (role in _STATE_ROLES) == takes_state || continue
        role == "token" ?
            (scope.operands[details["arg"]["name"]] = _fixed(nothing)) :
            _add_input!(scope, graph["inputs"][i])
        takes_state && (targets[details[role * "_name"]] = scope.value_count - 1)
    end
    input_count, outputs = scope.value_count, Any[]
    for name in _tensor_names(graph["inputs"])
        is_host = _device_name(graph["tensor_values"][name]["device"]) == _HOST
        is_host &&
            (scope.operands[name] = Base.invokelatest(_on_host!, scope, scope.operands[name]))
    end
    _add_nodes!(scope)
    for (i, spec) in enumerate(signature["output_specs"]::Vector{Any})
        (role, details), argument = _case(spec), graph["outputs"][i]::_Object
        role == "token" && continue
        output = _graph_operand(scope, argument)
        if haskey(_MUTATED, role)
            target = (
                role == "user_input_mutation" ? scope.operands : targets
            )[details[_MUTATED[role]]]
            role == "parameter_mutation" &&
                (target = _computed!(scope, "aten::detach", Any[target]))
            _computed!(scope, "aten::copy_", Any[target, output])
        else
            push!(outputs, _placed_output!(scope, argument, output))
        end
    end
    return _description(scope, input_count, outputs)
end

function _placed_output!(scope::_Scope, argument::_Object, output)
    scope.placement.type !== nothing && haskey(argument, "as_tensor") || return output
    type = _known_type(
        :exported,
        scope.graph["tensor_values"][argument["as_tensor"]["name"]]["dtype"]::Int,
    )
    _is_convertible(type) || return output
    return _computed!(scope, "aten::to.dtype", Any[output, _fixed(_dtype(scope.placement.type))])
end

"Add :train or :eval for each node that would be another in the other mode."
function _add_modes!(modes::Vector{Symbol}, graph::_Object)
    for node in graph["nodes"]::Vector{Any}
        given = _Object()
        for input in node["inputs"]::Vector{Any}
            kind, value = _case(input["arg"])
            kind == "as_graph" && _add_modes!(modes, value["graph"]::_Object)
            given[input["name"]] = kind == "as_none" ? nothing : value
        end
        flag = get(
            given,
            "train",
            get(
                given,
                "training",
                occursin("_no_training", node["target"]::String) ? false : nothing,
            ),
        )
        matters = get(given, "p", get(given, "dropout", 1)) != 0 &&
            get(given, "running_mean", true) !== nothing
        get(given, "dropout_p", 0) != 0 && (flag = true)
        flag isa Bool && matters && push!(modes, flag ? :train : :eval)
    end
    return modes
end
