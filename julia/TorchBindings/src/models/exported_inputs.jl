# What an exported program takes, and checking a call against that.

struct _TensorInput
    type::DataType
    device::String
    sizes::Vector{Any}
    order::Vector{Int} # Its axes, from the largest stride to the smallest.
    is_read_by_strides::Bool
end

struct _IntegerInput
    formula::Any
end

struct _FixedInput
    value::Any
end

"An input, or its size, stride or offset."
struct _Measure
    input::Int
    what::Symbol
    axis::Int
end

"`text` is as a Julia program would write it, and `measures` are what the formula's names stand for."
struct _Condition
    text::String
    formula::_Formula
    measures::_Object
end

"The latest inputs that met the rules as they were. It is mutable so that threads replace it whole."
mutable struct _Passed
    placement::Any
    layout::Vector{Int}
    tensor_count::Union{Int, Nothing} # Of the outputs, if they were all tensors.
end

struct _InputRules
    titles::Vector{String}
    inputs::Vector{Any}
    ranges::Dict{Symbol, UnitRange{Int}}
    conditions::Vector{_Condition}
    order::Vector{Pair{Int, Int}}
    passed::Base.RefValue{Union{_Passed, Nothing}}
end

"A union of the schema, as the name of its case and its value."
_case(union) = only(union::_Object)::Pair{String, Any}

function _size_formula(size)
    haskey(size::_Object, "as_int") && return size["as_int"]::Int
    formula = _Formula(size["as_expr"]["expr_str"]::String)
    return formula.names == [Symbol(formula.text)] ? formula.names[1] : formula
end

function _device_name(device)
    return get(device::_Object, "index", nothing) === nothing ?
        device["type"]::String :
        "$(device["type"]::String):$(device["index"]::Int)"
end

function _TensorInput(meta::_Object, is_read_by_strides::Bool)
    examples = Int[]
    for stride in meta["strides"]::Vector{Any}
        hint = haskey(stride::_Object, "as_int") ? stride : stride["as_expr"]["hint"]
        push!(examples, hint === nothing ? typemax(Int) : hint["as_int"]::Int)
    end
    order = Int[]
    for axis in eachindex(examples)
        # An example that was expanded, or has one element along an axis, says nothing about that.
        is_free = examples[axis] == 0 || get(meta["sizes"][axis], "as_int", 2) == 1
        place = length(order) + 1
        while !is_free && place > 1 && examples[order[place - 1]] < examples[axis]
            place -= 1
        end
        is_free && (examples[axis] = isempty(order) ? typemax(Int) : examples[order[end]])
        insert!(order, place, axis)
    end
    sizes = Any[_size_formula(size) for size in meta["sizes"]::Vector{Any}]
    length(sizes) == length(order) || _damaged("an input's sizes and strides differ in length")
    return _TensorInput(
        _known_type(:exported, meta["dtype"]::Int),
        _device_name(meta["device"]),
        sizes,
        order,
        is_read_by_strides,
    )
end

function _input_rule(argument::_Object, graph::_Object)
    kind, value = _case(argument)
    if kind == "as_tensor"
        reads = node -> occursin("as_strided", node["target"]::String) &&
            node["inputs"][1]["arg"] == argument
        return _TensorInput(
            graph["tensor_values"][value["name"]]::_Object,
            any(reads, graph["nodes"]::Vector{Any}),
        )
    end
    if kind == "as_sym_int" && haskey(value, "as_name")
        return _IntegerInput(_size_formula(graph["sym_int_values"][value["as_name"]]))
    end
    kind in ("as_int", "as_bool", "as_string") && return _FixedInput(value)
    kind in ("as_none", "as_float") ||
        throw(_BadFile("takes an input of the kind $kind, which only Python can give."))
    return _FixedInput(kind == "as_none" ? nothing : _json_float(value))
end

_json_float(number) = number isa String ? parse(Float64, number) : Float64(number::Real)::Float64

const _ANY_INTEGER = -typemax(Int):typemax(Int)

function _ranges(constraints::_Object)
    ranges = Dict{Symbol, UnitRange{Int}}()
    for (name, limits) in constraints
        least, most = limits["min_val"], limits["max_val"]
        # Exporting takes a size to be at least 2, and the result also holds for less.
        ranges[Symbol(name)] = (least isa Int && least > 2 ? least : first(_ANY_INTEGER)):(
                most isa Int ? most : typemax(Int)
            )
    end
    return ranges
end

function _add_paths!(paths::_Object, nesting::_Nesting, prefixes::Vector{String}, count::Int)
    if nesting.kind === :leaf
        for prefix in push!(prefixes, "/flat_args/$count")
            paths[prefix] = count + 1
        end
        return count + 1
    end
    for i in eachindex(nesting.children)
        inner = String["$prefix/$(i - 1)" for prefix in prefixes]
        nesting.kind === :named &&
            append!(inner, String["$prefix/$(nesting.keys[i])" for prefix in prefixes])
        count = _add_paths!(paths, nesting.children[i], inner, count)
    end
    return count
end

"The number of each input by the ways in which a condition may name it, as \"/extra/a\" for L['extra']['a']."
function _input_paths(form::_CallForm)
    paths, count = _Object(), 0
    for (i, child) in enumerate(form.positional.children)
        name = get(form.names, i, "")::String
        # Python numbers the items of *args, and a condition indexes them.
        count = _add_paths!(
            paths,
            child,
            String["/$name", "/" * replace(name, r"_(\d+)$" => s"/\1"), "/args/$(i - 1)"],
            count,
        )
    end
    for (name, child) in zip(form.keywords.keys, form.keywords.children)
        count = _add_paths!(paths, child, String["/$name", "/kwargs/$name"], count)
    end
    return paths
end

const _SOURCE = r"\bL((?:\['[^']*'\]|\[\d+\]|\.\w++(?!\())+)(?:\.(size|stride|storage_offset)\(\)(?:\[(\d+)\])?)?"

function _Condition(text::String, paths::_Object, titles::Vector{String})
    named, code, shown = _Object(), text, text
    while (source = match(_SOURCE, code)) !== nothing
        path = replace(
            source[1],
            r"\['([^']*)'\]|\[(\d+)\]|\.(\w+)" => step -> "/" * strip(step, ['[', ']', '\'', '.']),
        )
        # The name of a function's **keywords may stand in front.
        input = get(paths, path, get(paths, replace(path, r"^/[^/]*" => ""), nothing))
        input === nothing &&
            throw(_BadFile(
                "has the condition $(first(text, 200)), on something that is not among its inputs.",
            ))
        what, axis = Symbol(something(source[2], "value")),
            parse(Int, something(source[3], "0")) + 1
        name = "input_$(length(named))"
        named[name] = _Measure(input, what, axis)
        title = what === :value ?
            titles[input] :
            "$(String(what))($(titles[input::Int]), $(string(axis)))"
        code, shown = replace(code, source.match => name; count = 1),
            replace(shown, source.match => title; count = 1)
    end
    formula = _Formula(code)
    all(name -> haskey(named, String(name)), formula.names) || _unreadable(text)
    return _Condition(shown, formula, named)
end

function _InputRules(program::_Object, arguments::Vector{Any}, form::_CallForm)
    graph, titles = program["graph_module"]["graph"]::_Object,
        String[leaf.title for leaf in _input_leaves(form)]
    length(titles) == length(arguments) ||
        _damaged("its graph and its signature differ in their inputs")
    conditions, paths = _Condition[], _input_paths(form)
    for text in get(program, "guards_code", Any[])::Vector{Any}
        sizeof(text::String) <= 10 * _LONGEST_FORMULA ||
            throw(_BadFile("has a condition that is too long to read."))
        push!(conditions, _Condition(text, paths, titles))
    end
    inputs = Any[_input_rule(argument::_Object, graph) for argument in arguments]
    ranges = _ranges(program["range_constraints"]::_Object)
    passed = Ref{Union{_Passed, Nothing}}(nothing)
    return _InputRules(titles, inputs, ranges, conditions, _checking_order(inputs), passed)
end

_formulas_of(rule) = rule isa _TensorInput ?
    rule.sizes :
    rule isa _IntegerInput ? Any[rule.formula] : Any[]

"Export lets a size that is derived from another be only a multiple of it, plus a constant."
function _is_solvable(formula, known::Dict{Symbol, Int})
    unknown = filter(symbol -> !haskey(known, symbol), _names_in(formula))
    length(unknown) == 1 || return isempty(unknown)
    values = Any[_worked_out(formula, merge(known, Dict(unknown[1] => n))) for n in 0:3]
    return all(value -> value isa Int, values) &&
        values[2] > values[1] &&
        all(==(values[2] - values[1]), diff(values))
end

"Each input's number and axis, in an order in which no size needs more than one that is not yet known."
function _checking_order(inputs::Vector{Any})
    formula_at = place -> _formulas_of(inputs[place.first])[place.second]
    waiting, order, known = Pair{Int, Int}[], Pair{Int, Int}[], Dict{Symbol, Int}()
    for i in eachindex(inputs), axis in eachindex(_formulas_of(inputs[i])::Vector{Any})
        push!(waiting, i => axis)
    end
    while !isempty(waiting)
        next = findfirst(place -> !(formula_at(place) isa _Formula), waiting)
        is_solvable = place -> Base.invokelatest(_is_solvable, formula_at(place), known)::Bool
        next === nothing && (next = findfirst(is_solvable, waiting))
        next === nothing &&
            throw(_BadFile(
                "takes a size of $(formula_at(waiting[1])), which cannot be checked. Export it with a Dim for each size that varies.",
            ))
        push!(order, popat!(waiting, next))
        foreach(symbol -> known[symbol] = 2, _names_in(formula_at(order[end])))
    end
    return order
end

function _range_text(symbol::Symbol, range::UnitRange{Int})
    limits = String[]
    first(range) > 0 && push!(limits, "at least $(first(range))")
    last(range) < typemax(Int) && push!(limits, "at most $(last(range))")
    return isempty(limits) ? "" : "$symbol is $(join(limits, " and "))"
end

_sizes_text(input::_TensorInput) = "($(join(input.sizes, ", ")))"

"Whether a formula can have this value. If it has one size that is not yet known, that is solved for."
function _agrees!(sizes::Dict{Symbol, Int}, formula, value::Int, rules::_InputRules)
    formula isa Int && return formula == value
    result = _worked_out(formula, sizes)
    result === nothing || return result == value
    names = _names_in(formula)
    symbol = names[findfirst(name -> !haskey(sizes, name), names)::Int]
    sizes[symbol] = 0
    start = _worked_out(formula, sizes)::Int
    sizes[symbol] = 1
    step = _worked_out(formula, sizes)::Int - start
    # The other sizes may have made it a constant.
    solution, rest = step == 0 ? (0, value - start) : fldmod(value - start, step)
    is_allowed = solution in get(rules.ranges, symbol, _ANY_INTEGER) &&
        (solution >= 0 || formula isa Symbol)
    rest == 0 && is_allowed || return (delete!(sizes, symbol); false)
    sizes[symbol] = solution
    return true
end

function _refuse_size(
    title::String,
    value,
    rule,
    formula,
    sizes::Dict{Symbol, Int},
    rules::_InputRules,
)
    facts = String[]
    for symbol in _names_in(formula)
        push!(
            facts,
            haskey(sizes, symbol) ?
                "$symbol is $(sizes[symbol]) here" :
                _range_text(symbol, get(rules.ranges, symbol, 0:typemax(Int))),
        )
    end
    given = value isa Tensor ? "has the size $(size(value))" : "is $value"
    wanted = rule isa _TensorInput ? _sizes_text(rule) : string(formula)
    clause = join(filter(!isempty, facts), " and ")
    remedy = formula isa Int ? " To let a size vary, export with dynamic_shapes." : ""
    throw(ArgumentError(
        "$title $given, and the model takes $wanted$(isempty(clause) ? "" : ", where $clause").$remedy",
    ))
end

function _check_sizes(rules::_InputRules, values::Vector{Any})
    sizes = Dict{Symbol, Int}()
    given = Vector{Int}[
        rules.inputs[i] isa _FixedInput ? Int[] : value isa Tensor ? _sizes(value) : Int[value]
        for (i, value) in enumerate(values)
    ]
    refuse = (i, formula) -> Base.invokelatest(
        _refuse_size,
        rules.titles[i],
        values[i],
        rules.inputs[i],
        formula,
        sizes,
        rules,
    )
    for i in eachindex(values)
        length(given[i]) == length(_formulas_of(rules.inputs[i])) || refuse(i, nothing)
    end
    for (i, axis) in rules.order
        formula = _formulas_of(rules.inputs[i])[axis]
        _agrees!(sizes, formula, given[i][axis], rules) || refuse(i, formula)
    end
end

function _measured(measure::_Measure, input)
    input isa Tensor || return input
    measure.what === :size && return _sizes(input)[measure.axis]
    return measure.what === :stride ? strides(input)[measure.axis] : _facts(input).offset
end

function _check_conditions(rules::_InputRules, values::Vector{Any})
    for condition in rules.conditions
        known = _Object()
        for (name, measure) in condition.measures
            known[name] = _measured(measure, values[(measure::_Measure).input])
        end
        holds = try
            _formula_value(condition.formula, known)
        catch failure
            # It has divided by zero.
            failure isa TorchError ? false : rethrow()
        end
        holds === true ||
            throw(ArgumentError(
                "the model was exported for inputs with $(condition.text), which does not hold for these",
            ))
    end
end

function _is_taken(rule, value, placement)::Bool
    rule isa _IntegerInput && return value isa Integer
    rule isa _FixedInput &&
        return !(value isa Tensor) && isequal(value isa Symbol ? String(value) : value, rule.value)
    value isa Tensor || return false
    type, place = _placed_type(rule.type, placement), _placed_device(rule.device, placement)
    # One model's result may go into the next.
    is_mixed = _is_mixing_precision() &&
        type === Float32 &&
        eltype(value) <: Union{Float16, BFloat16}
    return (eltype(value) === type || is_mixed) && (device(value) == place || rule.device == _HOST)
end

function _refuse_kind(title::String, rule, value, placement)
    fault = if rule isa _IntegerInput
        "has to be an integer, and is a $(typeof(value))"
    elseif rule isa _FixedInput
        "was fixed as $(repr(rule.value)) when the model was exported, and is $(repr(value))"
    elseif value isa Tensor
        type, place = _placed_type(rule.type, placement), _placed_device(rule.device, placement)
        "is $(eltype(value)) on $(device(value)), and the model takes $type on $place"
    else
        "has to be a Tensor, and is a $(typeof(value)); for an array, give Tensor(array)"
    end
    throw(ArgumentError("$title $fault"))
end

"Export has left out each copy that its example did not need, so an input has to lie as that did."
function _in_order(tensor::Tensor, rule::_TensorInput)
    facts, order, step, is_in_order = _facts(tensor), rule.order, 1, true
    facts.storage == C_NULL && return tensor
    GC.@preserve tensor for axis in Iterators.reverse(order)
        count = unsafe_load(facts.sizes, axis)
        stride = unsafe_load(facts.strides, axis)
        # What is read by its strides has to keep the gaps of a slice.
        is_in_order &= count <= 1 || (rule.is_read_by_strides ? stride >= step : stride == step)
        step *= count
    end
    return is_in_order || step == 0 ?
        tensor :
        Base.invokelatest(_copy_in_order, tensor, order)::Tensor
end

_copy_in_order(tensor::Tensor, order::Vector{Int}) = aten_permute(
    aten_contiguous(aten_permute(tensor, order .- 1)),
    invperm(order) .- 1,
)
